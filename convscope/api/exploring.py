from convscope.api.inputs import model_and_pictures, only_picture, upright_image
from convscope.data.memory.images import OneImage
from convscope.explore.scene import Explorer, scene_bytes
from convscope.explore.view import View
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name


def explore_image(model: Name, image: OneImage, *, workspace: Workspace | None = None) -> View:
    """Returns a view of the image going through the network, for a notebook or an HTML file.

    A network that has no weights is shown untrained.
    """
    workspace = workspace or Workspace()
    network, pictures = model_and_pictures(workspace, model, image, allow_untrained=True)
    needed = scene_bytes(network)
    workspace.require_memory("Exploring this network", needed, "Use a smaller network or input.")
    scene = Explorer(upright_image(only_picture(pictures), network)).whole_scene(network)
    return View(network.blueprint.name + ("" if network.trained else ", untrained"), scene)
