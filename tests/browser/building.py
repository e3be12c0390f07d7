"""Ways into the canvas and Netron."""

import re


def card(app, layer_id):
    return app.page.locator(f'.card[data-id="{layer_id}"]')


def layer_ids(app):
    """From top to bottom, without the input."""
    card(app, "input").wait_for()
    places = "cards => cards.map(card => [card.offsetTop, card.offsetLeft, card.dataset.id])"
    return [name for *_, name in sorted(app.page.locator(".card").evaluate_all(places))][1:]


def netron_nodes(app, kind):
    titles = app.page.frame_locator("iframe").locator(".default .node-item-type text")
    return titles.filter(has_text=re.compile(f"^{kind}$"))


def point_names(app):
    """The names beside the points of Compare's chart."""
    return app.page.locator(".annotation-text").filter(has_text=re.compile(r"\S"))
