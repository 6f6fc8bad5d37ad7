# The rule-based selector. Set manually; `tabv tune rule` can refine it.
lost_m: 0.062
back_m: 0.04
dropout_s: 0.07
lead_s: 0.06
rise_m: 0.03
settled_mps: 0.3
ground_confirm_s: 0.2
