"""A GRU over frames, with the reset gate applied after the matrix product."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


class GRU:
    def __init__(self, d, h, rng):
        self.W = 0.6 * rng.normal(size=(3, h, d))
        self.U = 0.6 * rng.normal(size=(3, h, h))

    def forward(self, frames):
        h = np.zeros(self.U.shape[1])
        self.tape = []
        for x in frames:
            r = sigmoid(self.W[0] @ x + self.U[0] @ h)
            z = sigmoid(self.W[1] @ x + self.U[1] @ h)
            q = self.U[2] @ h
            n = np.tanh(self.W[2] @ x + r * q)
            self.tape.append((x, h, r, z, q, n))
            h = (1 - z) * n + z * h
        return h

    def backward(self, delta):
        self.dW, self.dU = np.zeros_like(self.W), np.zeros_like(self.U)
        dframes = []
        for x, h, r, z, q, n in reversed(self.tape):
            dn = delta * (1 - z) * (1 - n * n)
            dz = delta * (h - n) * z * (1 - z)
            # slip: dz = delta * (h - n) * sigmoid(z) * (1 - sigmoid(z))
            dr = dn * q * r * (1 - r)
            # slip: dr = dn * h * r * (1 - r)
            dq = dn * r
            self.dW[0] += np.outer(dr, x)
            self.dW[1] += np.outer(dz, x)
            self.dW[2] += np.outer(dn, x)
            self.dU[0] += np.outer(dr, h)
            self.dU[1] += np.outer(dz, h)
            self.dU[2] += np.outer(dq, h)
            # slip: self.dU[2] += np.outer(dn, h)
            dframes.append(dr @ self.W[0] + dz @ self.W[1] + dn @ self.W[2])
            delta = delta * z + dr @ self.U[0] + dz @ self.U[1] + dq @ self.U[2]
            # slip: delta = delta + dr @ self.U[0] + dz @ self.U[1] + dq @ self.U[2]
        return np.array(dframes[::-1])
        # slip: return np.array(dframes)


def check():
    rng = np.random.default_rng(15)
    return gv.check_layer(GRU(2, 3, rng), rng.normal(size=(4, 2)))
