"""Additive attention of one decoder state over encoder states, which are columns."""

import numpy as np

import gradviz as gv


def attend(s, Henc, Wa, Ua, va):
    mix = np.tanh(Wa @ s + Ua @ Henc)
    energy = va.T @ mix
    att = np.exp(energy - energy.max())
    att = att / att.sum()
    return Henc @ att.T, {
        "s": s,
        "Henc": Henc,
        "Wa": Wa,
        "Ua": Ua,
        "va": va,
        "mix": mix,
        "att": att,
    }


def attend_back(dctx, cache):
    Henc, mix, att = cache["Henc"], cache["mix"], cache["att"]
    datt = dctx.T @ Henc
    dHenc = dctx @ att
    denergy = datt @ (np.diagflat(att) - att.T @ att)
    # slip: denergy = datt @ (np.diagflat(att) - att @ att.T)
    dva = mix @ denergy.T
    # slip: dva = mix @ datt.T
    dpre = (cache["va"] @ denergy) * (1 - mix * mix)
    # slip: dpre = (cache["va"] @ denergy) * (1 - np.tanh(mix) ** 2)
    dquery = dpre.sum(axis=1, keepdims=True)
    # slip: dquery = dpre[:, -1:]
    dWa = dquery @ cache["s"].T
    ds = cache["Wa"].T @ dquery
    dUa = dpre @ Henc.T
    dHenc += cache["Ua"].T @ dpre
    # slip: dHenc = cache["Ua"].T @ dpre
    return ds, dHenc, dWa, dUa, dva


def check():
    gen = np.random.default_rng(26)
    s, Henc = gen.normal(size=(2, 1)), gen.normal(size=(3, 5))
    Wa, Ua = gen.normal(0, 0.6, (4, 2)), gen.normal(0, 0.6, (4, 3))
    return gv.check_layer(attend, attend_back, s, Henc, Wa, Ua, gen.normal(size=(4, 1)))
