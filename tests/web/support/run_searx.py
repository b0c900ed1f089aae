"""Runs searx on a free port, with this file as its only engine, until stdin closes."""

import json
import logging
import os
import sys
import threading
from datetime import datetime
from pathlib import Path

HERE = Path(__file__).parent

engine_type = "offline"
paging = True
time_range_support = True


def search(query, params):
    if query == "fail":
        raise RuntimeError("the engine fails on request")
    if query.startswith("echo"):
        echo = {"url": "https://example.com/echo", "title": query, "content": json.dumps(params)}
        found = [{**echo, "img_src": "https://example.com/echo.png"}, echo]
    else:
        found = json.loads((HERE / "results.json").read_text()).get(query, [])
    wants_images = params["category"] == "images"
    return [dressed(result) for result in found if ("img_src" in result) == wants_images]


def dressed(result):
    if "img_src" in result:
        result["template"] = "images.html"
    if "publishedDate" in result:
        result["publishedDate"] = datetime.fromisoformat(result["publishedDate"])
    return result


def write_settings(root):
    import yaml

    settings = yaml.safe_load((root / "usr/share/doc/searx/examples/settings.yml").read_text())
    engine = {"name": "fixture", "engine": str(HERE / "fixture"), "shortcut": "fx"}
    settings["engines"] = [{**engine, "categories": "general, images, news", "timeout": 60}]
    settings["server"]["secret_key"] = "only-for-tests"
    for key in ("static_path", "templates_path"):
        settings["ui"][key] = f"{root}{settings['ui'][key]}"
    (HERE / "settings.yml").write_text(yaml.safe_dump(settings))
    os.environ["SEARX_SETTINGS_PATH"] = str(HERE / "settings.yml")


def main():
    write_settings(Path(sys.argv[1]))
    logging.disable()
    from searx.webapp import app
    from werkzeug.serving import make_server

    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
