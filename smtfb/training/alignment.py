"""Word alignment: Model 1, then HMMs, with the two directions trained to agree (Liang et al. 2006)."""

import unicodedata
from itertools import pairwise
import numpy as np

from smtfb._ext import alignment as core
from smtfb._ext.links import symmetrize
from smtfb.parallel import ordered_map
from smtfb.text.corpus import Corpus
from smtfb.training.links import Alignment, check_pairs

S = dict(prefixes=(4, 99), m1=4, hmm=5, alpha0=0.3, alpha=3.0, same=1.0, null=0.15, null1=0.15, nulla=1.0, floor1=1e-5, floor=1e-3, disc=0.0,
         geo=0.0, ari=0.0, thr=0.35, own=0.5, width=10, smooth=0.1, init=0.5, nullp=1.0, m1views=1, full=0.0)


def _fold(word):
    letters = "".join(c for c in unicodedata.normalize("NFKD", word.casefold()) if c.isalnum())
    return letters or word


def _train(source, target, jobs):
    core.knobs([S["geo"], S["ari"], S["thr"], S["own"]])
    folded = [_fold(w) for w in source.vocabulary]
    views = []
    for n in S["prefixes"]:
        ids = {}
        classes = np.array([ids.setdefault(w[:n], len(ids)) for w in folded], np.int32)
        freq = np.array([np.bincount(classes[c.words], minlength=len(ids)) for c in (source, target)], float)
        views.append((classes, freq))
    cells = np.cumsum(source.lengths * target.lengths)
    bounds = np.unique([0, *np.searchsorted(cells, np.arange(0, cells[-1], 1 << 16)), len(source)]).tolist()
    batches = list(pairwise(bounds))
    W = core.JUMP_WIDTHS
    jumps = np.tile(1 / (1 + abs(W - 1)) ** S["init"], (2, 1)).astype(np.float32)
    V = len(folded)
    tables = []
    for it in range(S["m1"] + S["hmm"] + 1):
        markov = it >= S["m1"]
        p0 = S["null"] if markov else S["null1"]
        nulls = np.full((2, V), p0 / (1 - p0))
        parts = []
        for k, ((classes, freq), (s, t, c)) in enumerate(zip(views, tables)):
            n = freq.shape[1]
            linked = np.array([np.bincount(x, c, n) for x in (s, t)])
            if k == 0 and it > S["m1"]:
                un = np.maximum(freq - linked, 0) + 0.01 * freq
                rate = un.sum(1, keepdims=True) / freq.sum(1, keepdims=True)
                nulls = nulls * (((un + S["nulla"] * rate) / (freq + S["nulla"]) / rate) ** S["nullp"])[:, classes]
            mass = c.sum() / freq[0].sum()
            a = (S["alpha"] if k else S["alpha0"]) * mass
            d = max(S["disc"], 0.002) * mass
            keep = c > d
            s, t, c = s[keep], t[keep], c[keep] - np.float32(d)
            kept = np.array([np.bincount(x, c, n) for x in (s, t)])
            if k == 0 and S["same"]:
                same = np.flatnonzero(freq.min(0) > 0).astype(np.int32)
                have = s == t
                c[have] += S["same"] * mass
                new = np.setdiff1d(same, s[have])
                s, t, c = np.concatenate((s, new)), np.concatenate((t, new)), np.concatenate((c, np.full(len(new), S["same"] * mass, np.float32)))
                linked[:, same] += S["same"] * mass
                kept[:, same] += S["same"] * mass
            den = linked + a + S["full"] * np.maximum(freq * mass - linked, 0)
            parts.append((classes, s, t, c, (1 / den).astype(np.float32), ((a + linked - kept) / den).astype(np.float32), (freq.sum(1, keepdims=True) / np.maximum(freq, 1)).astype(np.float32)))
        model = core.Model(source, target, np.ascontiguousarray(nulls, np.float32), jumps if markov else None)
        for part in parts:
            model.add_view(*part)
        if it == S["m1"] + S["hmm"]:
            return model, batches
        counts = [core.PairCounts(classes) for classes, _ in (views if markov else views[:S["m1views"]])]
        uses = np.zeros((2, len(W)))
        for batch in ordered_map(lambda b: model.expect(*b, S["floor"] if markov else S["floor1"]), batches, jobs):
            for table in counts:
                table.add(batch)
            uses += batch.jump_uses
        tables = [table.columns() for table in counts]
        if markov:
            c = uses[:, ::-1] * jumps + 1e-3
            w = S["width"]
            for far in (W > w, W < -w):
                c[:, far] = c[:, far].sum(1, keepdims=True) / 10
            c /= c[:, abs(W) <= w].sum(1, keepdims=True)
            jumps = (c + S["smooth"] / 25).astype(np.float32)


def _decode(model, batches, source, target, symmetrization, jobs):
    reverse, forward = (np.full(len(c.words), 255, np.uint8) for c in (source, target))
    for _ in ordered_map(lambda b: model.decode(*b, reverse, forward), batches, jobs):
        pass
    return Alignment(*symmetrize(forward, target.starts, reverse, source.starts, symmetrization))


def align(source: Corpus, target: Corpus, *, symmetrization: str = "grow-diag-final-and", jobs: int | None = None) -> Alignment:
    check_pairs(source, target)
    return _decode(*_train(source, target, jobs), source, target, symmetrization, jobs)
