"""Dueling Q-network trained on a replay batch with the Huber loss."""

import numpy as np

import gradviz as gv


def huber(td):
    return np.where(np.abs(td) < 1, 0.5 * td**2, np.abs(td) - 0.5)


def q_values(net, states):
    feat = np.maximum(0, states @ net["W"] + net["b"])
    value = feat @ net["Wv"]
    adv = feat @ net["Wa"]
    return value + adv - adv.mean(axis=1, keepdims=True), feat


def td_loss(net, states, actions, targets):
    B = len(actions)
    q, feat = q_values(net, states)
    td = q[np.arange(B), actions] - targets
    g_td = np.clip(td, -1, 1) / B
    # slip: g_td = np.sign(td) / B
    g_q = np.zeros_like(q)
    g_q[np.arange(B), actions] = g_td
    # slip: g_q[np.arange(B), q.argmax(axis=1)] = g_td
    g_value = g_q.sum(axis=1, keepdims=True)
    # slip: g_value = g_q.mean(axis=1, keepdims=True)
    g_adv = g_q - g_q.mean(axis=1, keepdims=True)
    # slip: g_adv = g_q * (1 - 1 / q.shape[1])
    g_feat = g_value @ net["Wv"].T + g_adv @ net["Wa"].T
    # slip: g_feat = g_adv @ net["Wa"].T
    g_pre = g_feat * (feat > 0)
    grads = {"W": states.T @ g_pre, "b": g_pre.sum(axis=0)}
    grads["Wv"] = feat.T @ g_value
    grads["Wa"] = feat.T @ g_adv
    return huber(td).mean(), grads


def check():
    rng = np.random.default_rng(2)
    shapes = {"W": (4, 6), "b": (6,), "Wv": (6, 1), "Wa": (6, 3)}
    net = {k: 0.4 * rng.normal(size=s) for k, s in shapes.items()}
    states, targets = rng.normal(size=(8, 4)), rng.normal(size=8)
    actions = rng.integers(3, size=8)
    return gv.check(lambda net: td_loss(net, states, actions, targets), net, grad=True)
