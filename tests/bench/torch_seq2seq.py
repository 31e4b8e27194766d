"""lstm-seq2seq in PyTorch. Its weights come in the order of dpar's, in models.c."""

from torch import Tensor, nn
from workload import Workload

# Autocast runs cuDNN's LSTM in fp16 whatever type it is given, and there this workload's gradients
# underflow. So its loss is scaled, and with it the clipping norm and Adam's epsilon, which then
# need no pass to undo it.
LOSS_SCALE = 4096


class Seq2Seq(nn.Module):
    """Time comes first, as cuDNN has it, until the head."""

    def __init__(self, workload: Workload) -> None:
        super().__init__()
        vocabulary, layers, width = workload.widths
        self.source = nn.Embedding(vocabulary, width)
        self.encoder = nn.LSTM(width, width, layers)
        self.target = nn.Embedding(vocabulary, width)
        self.decoder = nn.LSTM(width, width, layers)
        self.head = nn.Linear(width, vocabulary)

    def forward(self, tokens: Tensor) -> Tensor:
        steps = tokens.T.contiguous()
        _, state = self.encoder(self.source(steps))
        decoded, _ = self.decoder(self.target(steps), state)
        logits: Tensor = self.head(decoded.transpose(0, 1).contiguous())
        return logits
