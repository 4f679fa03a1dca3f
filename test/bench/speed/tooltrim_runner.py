"""Compresses one payload per JSON line of stdin with tooltrim's defaults, and prints the text and the time it took."""

import json
import sys
import time
from pathlib import Path

from tooltrim import ToolCompressor
from tooltrim.tokens import using_exact_counts

compressor = ToolCompressor(max_tokens=int(sys.argv[1]))
tokenizer = "tiktoken" if using_exact_counts() else "estimated tokens"

for line in sys.stdin:
    request = json.loads(line)
    payload = Path(request["path"]).read_text(encoding="utf-8")
    start_time = time.perf_counter()
    text = compressor.compress(payload, query=request["query"]).text
    ms = 1000 * (time.perf_counter() - start_time)
    print(json.dumps({"text": text, "ms": ms, "tokenizer": tokenizer}), flush=True)
