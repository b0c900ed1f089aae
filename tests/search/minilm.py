"""Serves all-MiniLM-L6-v2 as an OpenAI-compatible /embeddings, and prints its URL: minilm.py FOLDER."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# ONNX Runtime reports its use to Microsoft unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

MAX_TOKENS = 256


class Model:
    def __init__(self, folder):
        tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self.tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(f"{folder}/onnx/model.onnx", options)

    def embed(self, text):
        ids = np.array([self.tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return self.session.run(None, feed)[0][0].mean(axis=0).tolist()


def serve(embed):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
            data = [{"index": at, "embedding": embed(text)} for at, text in enumerate(texts)]
            body = json.dumps({"object": "list", "data": data}).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(Model(sys.argv[1]).embed)
