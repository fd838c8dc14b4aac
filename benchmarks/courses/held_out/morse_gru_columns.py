"""A GRU over a sequence, examples in columns, in the notation of Cho and others."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


class GRU:
    def __init__(self, Wu, Wr, Wc):
        self.Wu, self.Wr, self.Wc = Wu, Wr, Wc

    def forward(self, xs):
        s = np.zeros((len(self.Wu), xs.shape[2]))
        self.tape = []
        for x in xs:
            joined = np.vstack([s, x])
            u, r = sigmoid(self.Wu @ joined), sigmoid(self.Wr @ joined)
            gated = np.vstack([r * s, x])
            cand = np.tanh(self.Wc @ gated)
            self.tape.append((s, joined, gated, u, r, cand))
            s = u * cand + (1 - u) * s
        return s

    def backward(self, ds):
        n = len(ds)
        self.dWu, self.dWr, self.dWc = (np.zeros_like(self.Wu) for _ in range(3))
        dxs = []
        for s, joined, gated, u, r, cand in reversed(self.tape):
            dcand = ds * u * (1 - cand**2)
            # slip: dcand = ds * (1 - u) * (1 - cand**2)
            du = ds * (cand - s) * u * (1 - u)
            # slip: du = ds * cand * u * (1 - u)
            dgated = self.Wc.T @ dcand
            dr = dgated[:n] * s * r * (1 - r)
            # slip: dr = dgated[:n] * s * sigmoid(r) * (1 - sigmoid(r))
            self.dWc += dcand @ gated.T
            # slip: self.dWc += dcand @ joined.T
            self.dWu += du @ joined.T
            self.dWr += dr @ joined.T
            djoined = self.Wu.T @ du + self.Wr.T @ dr
            dxs.append(djoined[n:] + dgated[n:])
            ds = ds * (1 - u) + dgated[:n] * r + djoined[:n]
            # slip: ds = ds * (1 - u) + dgated[:n] + djoined[:n]
        return np.stack(dxs[::-1])


def check():
    rng = np.random.default_rng(17)

    def randn(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(GRU(randn(3, 5), randn(3, 5), randn(3, 5)), randn(4, 2, 2))
