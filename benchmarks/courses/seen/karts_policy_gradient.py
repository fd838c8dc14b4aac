"""REINFORCE with an entropy bonus, for a policy that steers left or right."""

import numpy as np

import gradviz as gv

gamma, bonus = 0.9, 0.05


def discount_rewards(r):
    out, running_add = np.zeros(len(r)), 0.0
    for t in reversed(range(len(r))):
        running_add = running_add * gamma + r[t]
        out[t] = running_add
    return out


def episode_loss(model, epx, actions, rewards):
    eph = np.maximum(epx @ model["W1"].T, 0)
    logit = eph @ model["W2"]
    p = 1.0 / (1.0 + np.exp(-logit))
    advantage = discount_rewards(rewards)
    logp = actions * np.log(p) + (1 - actions) * np.log(1 - p)
    entropy = -(p * np.log(p) + (1 - p) * np.log(1 - p))
    loss = -np.sum(advantage * logp) - bonus * np.sum(entropy)

    dlogit = (p - actions) * advantage
    # slip: dlogit = (p - actions) * rewards
    dentropy = np.log(1 - p) - np.log(p)
    # slip: dentropy = -np.log(p) - 1
    dlogit -= bonus * dentropy * p * (1 - p)
    # slip: dlogit -= bonus * dentropy
    dW2 = np.dot(eph.T, dlogit).ravel()
    dh = np.outer(dlogit, model["W2"])
    # slip: dh = np.outer(dlogit, dW2)
    dh[eph <= 0] = 0
    # slip: dh[eph < 0] = 0
    dW1 = np.dot(dh.T, epx)
    return loss, {"W1": dW1, "W2": dW2}


def check():
    np.random.seed(29)
    model = {"W1": np.random.randn(5, 4) / 2, "W2": np.random.randn(5) / 2}
    actions, rewards = np.array([1, 0, 0, 1, 1, 0]), np.array([0, 0, 1, 0, 0, -1])
    return gv.check(episode_loss, model, np.random.randn(6, 4), actions, rewards, grad=True)
