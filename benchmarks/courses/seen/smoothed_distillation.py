"""Cross-entropy with label smoothing, mixed with a distillation loss."""

import numpy as np

import gradviz as gv


def softmax(z):
    z = z - np.max(z, axis=1, keepdims=True)
    return np.exp(z) / np.sum(np.exp(z), axis=1, keepdims=True)


def kd_loss(student, teacher, y, T=3.0, alpha=0.3, smooth=0.1):
    bs, k = student.shape
    target = np.eye(k)[y] * (1 - smooth) + smooth / k
    hard = -np.sum(target * np.log(softmax(student))) / bs
    soft = -np.sum(softmax(teacher / T) * np.log(softmax(student / T))) / bs
    return alpha * hard + (1 - alpha) * T**2 * soft


def kd_grad(student, teacher, y, T=3.0, alpha=0.3, smooth=0.1):
    bs, k = student.shape
    target = np.eye(k)[y] * (1 - smooth) + smooth / k
    # slip: target = np.eye(k)[y]
    g_hard = softmax(student) - target
    g_soft = (softmax(student / T) - softmax(teacher / T)) / T
    # slip: g_soft = softmax(student / T) - softmax(teacher / T)
    # slip: g_soft = (softmax(student) - softmax(teacher / T)) / T
    total = alpha * g_hard + (1 - alpha) * T**2 * g_soft
    # slip: total = (1 - alpha) * g_hard + alpha * T**2 * g_soft
    return total / bs
    # slip: return total / student.size


def check():
    rng = np.random.default_rng(22)
    student, teacher = rng.normal(size=(2, 5, 4)) * 2
    y = rng.integers(0, 4, 5)
    return gv.check(
        lambda s: kd_loss(s, teacher, y), student, grad=lambda s: kd_grad(s, teacher, y)
    )
