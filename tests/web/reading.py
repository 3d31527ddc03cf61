"""Pages as a test reads them."""

from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser


def parsed(response, status=200):
    assert (response.status_code, response.mimetype) == (status, "text/html"), response.text
    return LexborHTMLParser(response.text)


def page(client, url, status=200, **query):
    return parsed(client.get(url, query_string=query or None), status)


def texts(html, selector):
    return [" ".join(node.text().split()) for node in html.css(selector)]


def link(html, selector, on="/"):
    return urljoin(on, html.css_first(selector).attributes["href"])


def objects(html):
    return texts(html, ".facts td:nth-child(3)")


def press(client, html, label):
    """Submits the first form that has a button which begins so, and gives the next page."""
    for form in html.css("form[method=post]"):
        for button in form.css("button"):
            if button.text().startswith(label):
                fields = [n.attributes for n in (*form.css("input"), button)]
                data = {field["name"]: field["value"] for field in fields if "name" in field}
                action = button.attributes.get("formaction") or form.attributes["action"]
                return parsed(client.post(action, data=data, follow_redirects=True))
    raise AssertionError(f"no button is labelled {label}")
