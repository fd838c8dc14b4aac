"""Clipped PPO objective for a Gaussian policy, with an entropy bonus."""

import numpy as np

import gradviz as gv

CLIP, BONUS = 0.2, 0.01


def policy_mean(obs, w_in, w_out):
    hid = np.tanh(obs @ w_in)
    return hid @ w_out, hid


def log_prob(act, mean, log_std):
    return np.sum(-0.5 * ((act - mean) / np.exp(log_std)) ** 2 - log_std, axis=1)


def log_prob_grads(upstream, act, mean, log_std):
    std = np.exp(log_std)
    noise = (act - mean) / std
    d_mean = upstream[:, None] * noise / std
    # slip: d_mean = upstream[:, None] * noise
    d_log_std = upstream @ (noise**2 - 1)
    # slip: d_log_std = upstream @ noise**2
    return d_mean, d_log_std


def ppo(w_in, w_out, log_std, batch):
    obs, act, old_logp, adv = batch
    mean, hid = policy_mean(obs, w_in, w_out)
    ratio = np.exp(log_prob(act, mean, log_std) - old_logp)
    plain, clipped = ratio * adv, np.clip(ratio, 1 - CLIP, 1 + CLIP) * adv
    loss = -np.minimum(plain, clipped).mean() - BONUS * log_std.sum()

    active = plain <= clipped
    # slip: active = np.abs(ratio - 1) < CLIP
    d_logp = -adv * ratio * active / len(adv)
    # slip: d_logp = -adv * active / len(adv)
    d_mean, d_log_std = log_prob_grads(d_logp, act, mean, log_std)
    d_log_std -= BONUS
    # slip: d_log_std += BONUS
    d_hid = d_mean @ w_out.T * (1 - hid**2)
    return loss, (obs.T @ d_hid, hid.T @ d_mean, d_log_std)


def check():
    rng = np.random.default_rng(28)
    w_in, w_out, log_std = (0.5 * rng.normal(size=s) for s in [(3, 4), (4, 2), (2,)])
    obs, act = rng.normal(size=(10, 3)), rng.normal(size=(10, 2))
    old_logp = log_prob(act, policy_mean(obs, w_in, w_out)[0], log_std)
    batch = obs, act, old_logp + 0.3 * rng.normal(size=10), rng.normal(size=10)

    def loss(w_in, w_out, log_std):
        return ppo(w_in, w_out, log_std, batch)

    return gv.check(loss, w_in, w_out, log_std, grad=True)
