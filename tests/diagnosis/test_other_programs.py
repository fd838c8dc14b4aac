"""Programs that are no networks may go flat, clip, forget and grow, and give no finding."""

import numpy as np
import pytest

import gradviz as gv

T = np.linspace(0, 100, 101)
NOISE = np.random.default_rng(0).normal(size=101)


def squares(residual):
    return np.mean(residual**2)


def growth_curve(top, rate, middle):
    data = 10 / (1 + np.exp(-3 * (T - 50))) + 0.5 * NOISE
    return squares(top / (1 + np.exp(-rate * (T - middle))) - data)


def adoption_curve(rate, middle):
    return squares(1 / (1 + np.exp(-rate * (T - middle))) - (T > 50) - 0.1 * NOISE)


def two_waves(p):
    fit = p[0] * gv.sigmoid(p[1] * (T - p[2])) + p[3] * gv.sigmoid(p[4] * (T - p[5]))
    return squares(fit - (T > 30) - 2 * (T > 70) - 0.1 * NOISE)


def fermi_gas(mu, kT):
    return np.sum(1 / (1 + np.exp((T - mu) / kT)))


def domain_wall(width, centre):
    return squares(np.tanh((T - centre) / width) - np.sign(T - 50) + 0.05 * NOISE)


def terminal_speed(drag, mass):
    return np.sqrt(9.8 * mass / drag) * np.tanh(60 * np.sqrt(9.8 * drag / mass))


def deep_water_wave(k, depth):
    return np.sqrt(9.8 * k * np.tanh(k * depth))


def mean_field(beta, field):
    m = 0.5
    for _ in range(30):
        m = np.tanh(beta * (m + field))
    return m


def call_option(spot, volatility):
    final = spot * np.exp(volatility * NOISE - volatility**2 / 2)
    return np.mean(np.maximum(final - 200, 0))


def collar(spot, volatility):
    return np.mean(np.clip(spot * np.exp(volatility * NOISE), 98, 102))


def income_tax(income, rate):
    return 0.2 * income + rate * np.maximum(income - 90_000, 0)


def binomial_tree(spot, up):
    values = np.maximum(spot * up ** np.arange(-20.0, 21, 2) - 100, 0)
    p = (1.001 - 1 / up) / (up - 1 / up)
    for _ in range(20):
        values = (p * values[1:] + (1 - p) * values[:-1]) / 1.001
    return values[0]


def mortgage(debt, rate):
    for _ in range(120):
        debt = np.maximum(debt * (1 + rate) - 1000, 0)
    return debt


def reservoir(level, leak):
    for rain in np.abs(NOISE[:60]):
        level = np.maximum(level * (1 - leak) + rain - 0.1, 0)
    return level


def thermostat(gain, damping):
    temperature, change, cost = 5.0, 0.0, 0.0
    for _ in range(30):
        change = 0.5 * np.clip(gain * (20 - temperature) - damping * change, 0, 1)
        temperature = temperature + change
        cost = cost + (temperature - 20) ** 2
    return cost


def overexposed_sensor(gain, offset):
    return squares(np.clip(gain * T + offset, 0, 255) - np.minimum(9 * T, 255) - NOISE)


def bouncing_ball(height, stiffness):
    speed = 0.0
    for _ in range(40):
        speed = speed + 0.01 * (stiffness * np.maximum(-height, 0) - 9.8)
        height = height + 0.01 * speed
    return height + speed


def friction(speed, mu):
    for _ in range(40):
        speed = speed - 0.01 * mu * np.tanh(speed / 0.01)
    return speed


def epidemic(contact, recovery):
    well, ill = 1 - 1e-6, 1e-6
    for _ in range(60):
        new = contact * well * ill
        well, ill = well - new, ill + new - recovery * ill
    return ill


def markov_chain(start, P):
    for _ in range(30):
        start = 0.5 * start @ P
    return start[0]


def riccati(A):
    P = np.eye(2)
    for _ in range(25):
        P = A.T @ P @ A + np.eye(2)
    return np.trace(P)


def covariance(F, Q):
    P = np.eye(2)
    for _ in range(20):
        P = 0.5 * (F @ P @ F.T) + Q @ Q.T
    return np.trace(P)


def heat(u, k):
    for _ in range(50):
        u = u + k * (np.roll(u, 1) + np.roll(u, -1) - 2 * u)
    return squares(u)


def damped_oscillator(state, step):
    A = np.eye(2) + step * np.array([[0.0, 1.0], [-1.0, -1.9]])
    for _ in range(60):
        state = A @ state
    return state @ state


def portfolio(weights):
    returns = 0.01 * NOISE[:100].reshape(25, 4) + 0.05
    return np.mean(np.maximum(-(returns @ weights), 0)) + weights @ weights


PROGRAMS = {
    growth_curve: (10.0, 3.0, 50.0),
    adoption_curve: (3.0, 50.0),
    two_waves: (np.array([1.0, 3, 30, 2, 3, 70]),),
    fermi_gas: (40.0, 0.2),
    domain_wall: (0.5, 50.0),
    terminal_speed: (0.25, 70.0),
    deep_water_wave: (0.5, 100.0),
    mean_field: (4.0, 0.1),
    call_option: (100.0, 0.1),
    collar: (100.0, 0.3),
    income_tax: (40_000.0, 0.2),
    binomial_tree: (100.0, 1.02),
    mortgage: (50_000.0, 0.004),
    reservoir: (5.0, 0.3),
    thermostat: (2.0, 0.5),
    overexposed_sensor: (9.0, 0.5),
    bouncing_ball: (10.0, 500.0),
    friction: (5.0, 3.0),
    epidemic: (0.4, 0.1),
    markov_chain: (np.array([0.5, 0.5]), np.array([[0.9, 0.1], [0.3, 0.7]])),
    riccati: (np.array([[0.5, 0.1], [0.0, 0.4]]),),
    covariance: (np.array([[0.7, 0.1], [0.0, 0.6]]), np.eye(2)),
    heat: (NOISE[:12], 0.25),
    damped_oscillator: (np.array([1.0, 0.0]), 0.3),
    portfolio: (np.full(4, 0.25),),
}


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.__name__)
def test_it_gives_no_finding(program):
    assert gv.diagnose(program, *PROGRAMS[program]) == []


def newton(a, x):
    for _ in range(10):
        x = (x + a / x) / 2
    return x


def savings(capital, rate):
    for _ in range(120):
        capital = capital + capital * rate
    return capital


def logistic_map(x, r):
    for _ in range(40):
        x = r * x * (1 - x)
    return x


def cooling(temperature, k):
    for _ in range(200):
        temperature = temperature - 0.1 * k * (temperature - 20)
    return temperature


def power_iteration(v):
    A = np.array([[2.0, 1.0], [1.0, 3.0]])
    for _ in range(25):
        v = A @ v
        v = v / np.linalg.norm(v)
    return v @ A @ v


def population(n):
    for _ in range(30):
        n = np.array([[0.5, 2.0], [0.8, 0.0]]) @ n
    return n.sum()


def hidden_markov(T):
    a = np.array([0.5, 0.5])
    for _ in range(30):
        a = (a @ T) * np.array([0.2, 0.4])
    return np.log(a.sum())


@pytest.mark.parametrize(
    ("program", "args"),
    [
        (power_iteration, (np.array([1.0, 0.2]),)),
        (population, (np.ones(2),)),
        (hidden_markov, (np.array([[0.9, 0.1], [0.3, 0.7]]),)),
        (newton, (2.0, 1.0)),
        (lambda a: newton(a, a), (np.array([2.0, 9.0]),)),
        (savings, (1000.0, 0.07)),
        (logistic_map, (0.3, 3.9)),
        (logistic_map, (0.3, 2.5)),
        (cooling, (90.0, 1.0)),
    ],
)
def test_a_program_that_is_no_network_may_forget_or_grow(program, args):
    assert gv.diagnose(program, *args) == []
