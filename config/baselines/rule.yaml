# The rule-based selector. `tabv tune rule` writes this file.
lost_m: 0.05
back_m: 0.03
dropout_s: 0.07
lead_s: 0.06
rise_m: 0.02
settled_mps: 0.2
ground_confirm_s: 0.16
