"""The slips that are easy to make in a loss of one's own."""

import pytest
import torch

from sellsword import InputError
from sellsword_training import SelfPlayPPO
from tests.training.runs import MODEL


def model_with(loss, **attributes):
    model = type("Own", (SelfPlayPPO,), {"loss": loss})({"game": "condottiere", **MODEL}, minibatch=37)
    vars(model).update(attributes)
    return model


def value_loss(model, minibatch):
    return (model.network(minibatch.observations)[1] - minibatch.returns).square()


@pytest.mark.parametrize(
    ("loss", "attributes", "complaint"),
    [
        (lambda model, rows: None, {}, "a tensor of one number, not None"),
        (value_loss, {}, r"a tensor of one number, not one of shape \(\d+,\)"),
        (lambda model, rows: value_loss(model, rows).mean(), {"target_kl": 0.1}, "record.approx_kl"),
    ],
)
def test_a_loss_that_cannot_work_is_told_why(loss, attributes, complaint):
    with pytest.raises(InputError, match=complaint):
        model_with(loss, **attributes).learn(256)


def test_a_recorded_figure_may_have_a_value_for_each_row():
    sizes = set()

    def loss(model, minibatch):
        sizes.add(len(minibatch))
        model.record(three=torch.full((len(minibatch),), 3))
        return value_loss(model, minibatch).mean()

    assert model_with(loss).learn(512, log_interval=None).logger.name_to_value["train/three"] == 3
    assert len(sizes) > 1


def test_layers_beside_the_network_are_refused_unless_an_optimiser_has_them_or_they_are_frozen():
    def loss(model, minibatch):
        return model.head(value_loss(model, minibatch)[:, None]).mean()

    head = torch.nn.Linear(1, 1)
    with pytest.raises(InputError, match=r"self\.head that nothing trains"):
        model_with(loss, head=head).learn(256)
    model_with(loss, head=head, own=torch.optim.SGD(head.parameters())).learn(256)
    model_with(loss, head=torch.nn.Linear(1, 1).requires_grad_(False)).learn(256)


def test_so_is_a_bare_parameter():
    def loss(model, minibatch):
        return model.scale * value_loss(model, minibatch).mean()

    with pytest.raises(InputError, match=r"self\.scale that nothing trains"):
        model_with(loss, scale=torch.nn.Parameter(torch.ones(()))).learn(256)
