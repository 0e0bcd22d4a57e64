"""A pass for minicuda: an integer multiplication by a power of two becomes a shift."""

import json
import sys

module = json.load(sys.stdin)
for function in module["functions"]:
    for block in function["blocks"]:
        for inst in block["insts"]:
            if inst["op"] in ("mul.s32", "mul.u32", "mul.s64", "mul.u64"):
                value, by = inst["args"]
                if isinstance(by, int) and by > 0 and by & (by - 1) == 0:
                    inst["op"] = inst["op"].replace("mul", "shl")
                    inst["args"] = [value, by.bit_length() - 1]
json.dump(module, sys.stdout)
