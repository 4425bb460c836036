"""Figures as printed in the paper (Sakthithasan et al. 2015) and the thesis (Nugraha 2015)."""

TABLE_METHODS = ("FCT", "EPa", "EP")

POOL_KB = {
    "Flight": (32.1, 20.2, 18.1),
    "Electricity": (31.6, 16.1, 14.1),
    "Hyperplane": (48.4, 38.6, 27.9),
    "Spam": (17.3, 17.2, 16.4),
}
"""The paper's Table I."""

ROWS_PER_SECOND = {
    "Flight": (797.2, 731.2, 836.9),
    "Electricity": (11600.3, 9002.5, 11402.5),
    "Hyperplane": (5647.8, 5413.8, 5804.5),
    "Spam": (4.2, 3.9, 4.2),
}
"""The paper's Table II."""

LAST_ROUND_WINS = {"EPa": 7, "FCT": 8, "CBDT": 10, "MetaCT": 7}
"""Of the ten concepts in Hyperplane's third round, how many EP does better on (the paper's section V-B)."""

ORDERS = (2, 3, 4, 5)
"""The thesis's order cut-offs. Each entry below has a figure for each."""

PERCENT_SAVED = {
    "RBF-10": (30, 24, 40, 44),
    "RBF-20": (39, 53, 65, 64),
    "RBF-40": (47, 65, 73, 85),
    "RH1-10": (47, 45, 43, 44),
    "RH1-20": (44, 40, 41, 40),
    "RH1-40": (49, 49, 46, 47),
    "RH2-10": (45, 45, 45, 46),
    "RH2-20": (45, 43, 43, 44),
    "RH2-40": (47, 49, 44, 49),
    "Electricity": (56, 56, 59, 59),
}
"""Appendix A, rounded."""

MEMO_BYTES = {
    "RBF-10": (12027, 14925, 17138, 18205),
    "RBF-20": (16444, 21802, 25821, 27621),
    "RBF-40": (19440, 26301, 30992, 32783),
    "RH1-10": (7277, 7414, 7444, 7444),
    "RH1-20": (8168, 8418, 8547, 8567),
    "RH1-40": (7914, 8325, 8490, 8517),
    "RH2-10": (8196, 8860, 9046, 9079),
    "RH2-20": (7472, 7531, 7552, 7552),
    "RH2-40": (8559, 7641, 7737, 7753),
    "Electricity": (5748, 5755, 5757, 5757),
}
"""Appendix B."""

EVALUATIONS = {
    "RBF-10": ((1742, 602), (4577, 947), (9100, 1190), (13443, 1268)),
    "RBF-20": ((8679, 1337), (37568, 2131), (120242, 2575), (302570, 2796)),
    "RBF-40": ((14263, 1537), (75925, 2486), (300063, 3095), (926317, 3276)),
}
"""Tables C.1 to C.3: basis evaluations by the schema method and by memoFT, over a whole stream."""
