"""For tests of runs that write a folder."""


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def interrupt_after(epoch):
    """An `on_epoch` that acts like Ctrl-C."""

    def on_epoch(row):
        if row["epoch"] == epoch:
            raise KeyboardInterrupt

    return on_epoch
