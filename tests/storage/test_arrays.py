import os
import shutil

import numpy as np

from smtfb.storage.arrays import load_arrays, save_arrays


def test_hard_links_share_one_mapping(tmp_path):
    save_arrays(tmp_path / "first", {"numbers": np.arange(5)})
    shutil.copytree(tmp_path / "first", tmp_path / "linked", copy_function=os.link)
    shutil.copytree(tmp_path / "first", tmp_path / "copied")
    first, linked, copied = (load_arrays(tmp_path / name)["numbers"] for name in ("first", "linked", "copied"))
    assert np.shares_memory(first, linked)
    assert not np.shares_memory(first, copied)
