"""A sentence convolution with ReLU, averaged over each sentence's true length."""

import numpy as np

import gradviz as gv


class TextCNN:
    def __init__(self, rng, embed_size=3, num_filters=4, k=2):
        self.k = k
        self.params = {
            "W": rng.normal(size=(k * embed_size, num_filters)),
            "b": rng.normal(size=num_filters),
        }
        self.grads = {name: np.zeros_like(p) for name, p in self.params.items()}

    def forward(self, x, lengths):
        self.x, self.lengths, self.pre = x, lengths, {}
        pooled = np.zeros((len(x), len(self.params["b"])))
        for n in range(len(x)):
            steps = lengths[n] - self.k + 1
            for t in range(steps):
                self.pre[n, t] = x[n, t : t + self.k].ravel() @ self.params["W"] + self.params["b"]
                pooled[n] += np.maximum(self.pre[n, t], 0) / steps
        return pooled

    def backward(self, grad_output):
        grad_input = np.zeros_like(self.x)
        for n in range(len(self.x)):
            steps = self.lengths[n] - self.k + 1
            # slip: steps = self.lengths[n] - self.k
            grad_act = grad_output[n] / steps
            # slip: grad_act = grad_output[n] / self.lengths[n]
            for t in range(steps):
                grad_pre = grad_act * (self.pre[n, t] > 0)
                # slip: grad_pre = grad_act * np.maximum(self.pre[n, t], 0)
                self.grads["W"] += np.outer(self.x[n, t : t + self.k].ravel(), grad_pre)
                self.grads["b"] += grad_pre
                # slip: self.grads["b"] += grad_act
                grad_window = (self.params["W"] @ grad_pre).reshape(self.k, -1)
                # slip: grad_window = (self.params["W"] @ grad_pre).reshape(-1, self.k).T
                grad_input[n, t : t + self.k] += grad_window
        return grad_input


def check():
    rng = np.random.default_rng(29)
    return gv.check_layer(TextCNN(rng), rng.normal(size=(3, 5, 3)), np.array([5, 3, 4]))
