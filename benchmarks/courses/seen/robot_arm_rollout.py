"""Adjoint gradient of a tracking cost through the Euler steps of a one-joint arm."""

import numpy as np

import gradviz as gv

DT, GRAVITY, FRICTION, EFFORT = 0.1, 4.0, 0.3, 0.05


def dynamics(state, torque):
    angle, speed = state
    accel = torque - GRAVITY * np.sin(angle) - FRICTION * speed
    return np.array([angle + DT * speed, speed + DT * accel])


def jacobian(state):
    stiffness = -GRAVITY * np.cos(state[0])
    # slip: stiffness = -GRAVITY * np.sin(state[0])
    return np.array([[1, DT], [DT * stiffness, 1 - DT * FRICTION]])


def rollout(u, x0):
    xs = [x0]
    for torque in u:
        xs.append(dynamics(xs[-1], torque))
    return xs


def cost(u, x0, goal):
    return sum(np.sum((x - goal) ** 2) for x in rollout(u, x0)[1:]) + EFFORT * np.sum(u**2)


def adjoint(u, x0, goal):
    xs = rollout(u, x0)
    du, costate = np.zeros_like(u), np.zeros(2)
    for k in reversed(range(len(u))):
        costate = costate + 2 * (xs[k + 1] - goal)
        # slip: costate = costate + 2 * (xs[k] - goal)
        du[k] = DT * costate[1] + 2 * EFFORT * u[k]
        # slip: du[k] = costate[1] + 2 * EFFORT * u[k]
        A = jacobian(xs[k])
        # slip: A = jacobian(xs[k + 1])
        costate = A.T @ costate
        # slip: costate = A @ costate
    return du, costate, None


def check():
    rng = np.random.default_rng(15)
    return gv.check(
        cost, rng.normal(size=6), rng.normal(size=2), np.array([1.0, 0.0]), grad=adjoint
    )
