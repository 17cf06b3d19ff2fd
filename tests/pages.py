"""What a report's page says, read from its HTML."""

import html
import json
import re


def heading(page):
    return html.unescape(re.search(r"<h1>(.*?)</h1>", page)[1])


def hosts_after(page):
    """By name, the host on which the page draws each server afterwards."""
    data = json.loads(re.search(r'id="cloud">(.*?)</script>', page)[1])
    drawn = (each for each in data["servers"] if each["on"][1] is not None)
    return {each["name"]: data["hosts"][each["on"][1]]["name"] for each in drawn}
