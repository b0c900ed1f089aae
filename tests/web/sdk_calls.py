"""Makes calls with a vendor's SDK. Arguments: the vendor, a base URL, and the calls as JSON."""

import json
import sys

vendor, url, calls = sys.argv[1:]
if vendor == "valyu":
    from valyu import Valyu

    client = Valyu(api_key="test-key", base_url=url)
else:
    from tavily import TavilyClient

    client = TavilyClient(api_key="test-key", api_base_url=url)

for method, arguments in json.loads(calls):
    reply = getattr(client, method)(**arguments)
    assert reply.success if vendor == "valyu" else reply["results"], reply
