"""For each exercise, typical slips: a piece of its solution, what replaces it, and the hint due."""

WRONG_ANSWERS = {
    "policy-value": [
        ("Q[np.arange(n_states), policy[h]]", "Q.max(axis=1)", "optimal values"),
        ("policy[h]", "policy[-1 - h]", "wrong order"),
        ("return V", "return V[:-1]", "row of zeros"),
    ],
    "visits": [
        ("where[h] @ moves", "moves @ where[h]", "transposed"),
        ("policy[h]", "policy[h + 1]", "made by policy[h]"),
    ],
    "never-swims": [("believed_chance = 0.1", "believed_chance = 0.5", "still swims")],
    "logit-law": [
        ("z - z.max()", "z", "overflows"),
        ("np.append(W @ x, 0)", "W @ x", "last state is missing"),
        ("np.append(W @ x, 0)", "np.append(0, W @ x)", "not the first"),
    ],
    "curvature": [
        ("[:-1]", "", "Drop the last state"),
        ("[0]", "[-1]", "largest eigenvalue"),
        ("np.outer(p, p)", "np.diag(p**2)", "off the diagonal"),
    ],
    "off-the-simplex": [
        ("2.0, -1.0", "0.5, 0.5", "negative entry"),
        ("2.0, -1.0", "2.0, 0.0", "sum to 1"),
    ],
    "rank-one": [
        (" / (1 + x @ v)", "", "divisor"),
        ("Z_inverse - ", "Z_inverse + ", "sign"),
        ("np.outer(v, v)", "v @ v.T", "np.outer"),
    ],
    "project": [
        ("return point(mu)", "return u / np.linalg.norm(u)", "Euclidean"),
        ("    if np", "    return u / np.linalg.norm(u)\n    if np", "should not move"),
    ],
    "wrong-projection": [
        ("[1, 1], [1, 0]", "[2, 2], [0, 0]", "costly coordinate"),
        ("[1, 0]", "[1, 1]", "feasible"),
    ],
    "highest": [
        ("np.sqrt(gamma * ", "gamma * np.sqrt(", "take its root"),
        ("np.linalg.solve(Z, x)", "Z @ x", "inverse of Z"),
        ("center @ x + ", "", "error bar alone"),
    ],
    "shadow": [("(Z)[:2, :2]", "(Z[:2, :2])", "slice"), ("gamma * ", "", "radius is missing")],
    "unvisited": [
        ("[0.0, 1.0]", "[1.0, 0.0]", "never played"),
        ("[0.0, 1.0]", "[0.0, 9.0]", "length at most 1"),
    ],
    "bonus": [
        (" - V.mean()", "", "too large"),
        ("np.linalg.norm(V - V.mean())", "V.std()", "standard deviation"),
    ],
    "lower-values": [
        ("Q[np.arange(len(V)), actions]", "Q.max(axis=1)", "A maximum"),
        ("- penalty", "+ penalty", "subtract it"),
        ("V.min(), V.max()", "-np.inf, np.inf", "loose"),
    ],
    "too-sure": [("scale = 0.01", "scale = 0.5", "Go much lower")],
    "conversion-center": [(").T", ")", "transpose"), ("np.eye(X.shape[1]) + ", "", "regulariser")],
    "reward-radius": [
        ("np.log(1 / delta) / 2", "np.log(1 / delta)", "only half"),
        ("x @ gain", "x @ np.linalg.solve(Z - np.outer(x, x), x)", "not before"),
    ],
    "false-support": [("support = [1]", "support = [0, 1]", "too many columns")],
    "evidence": [
        ("kl(0.5, 0.5 + gap)", "kl(0.5 + gap, 0.5)", "not symmetric"),
        ("tosses * ", "", "one toss"),
        ("kl(0.5, 0.5 + gap)", "2 * gap**2", "approximation"),
    ],
    "worst-gap": [
        ("2 * b", "b", "halfway"),
        ("a / (2 * b * np.sqrt(K))", "a**2 * np.sqrt(K) / (4 * b)", "height"),
    ],
    "beats-the-bound": [("env.optimal_policy(x)[0, :2]", "[0, 0]", "You may cheat")],
    "exponential-weights": [
        (" - totals.max()", "", "overflow"),
        ("(rate * ", "(-rate * ", "sign"),
        ("rate * ", "", "learning rate"),
    ],
    "importance": [
        (" / probabilities[action]", "", "Divide by the chance"),
        ("return estimate", "return reward / probabilities", "others get zero"),
    ],
    "fools-the-leader": [("[[0, 1], [1, 0]]", "[[1, 0], [0, 1]]", "pay the action it avoids")],
    "fast-mgr": [
        ("y = total = vector", "y, total = vector, 0", "first term"),
        ("return beta * total", "return total", "Multiply the total"),
    ],
    "paths-needed": [
        (")) - 1", "))", "One too many"),
        ("np.ceil", "np.floor", "not down"),
        ("np.ceil", "", "whole number"),
    ],
    "explodes": [
        ("large_step = 5", "large_step = 1", "stretch"),
        ("large_step = 5", "large_step = 18", "mean fails too"),
    ],
    "q-estimate": [
        ("rewards[h:].sum()", "rewards[h]", "never plan"),
        ("[h:]", "", "earlier layers"),
        ("[h:]", "[h + 1 :]", "own reward"),
    ],
    "coin-given-action": [
        ("gamma / n_actions", "gamma", "1/K"),
        ("return exploring /", "return gamma or exploring /", "is evidence"),
    ],
    "springs-the-trap": [
        ("safe_reward = 0.9", "safe_reward = 0.4", "Pay more"),
        ("safe_reward = 0.9", "safe_reward = 1", "Pay less"),
    ],
    "tempered": [
        (") / tau", ")", "chain rule"),
        ("1 / tau)", "1)", "as large as"),
        (") / tau", ") / tau**2", "only once"),
    ],
    "own-learner": [("self.c = ", "self.c = 0 * ", "try every action")],
    "no-alpha": [("z**2", "2 * z", "same outcome")],
}
