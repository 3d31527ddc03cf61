"""The architectures, by the names that recipes and model folders give them."""

from extractors.published.bigru_textcnn import BigruTextcnn
from extractors.published.bilstm_mha_crf import BilstmMhaCrf
from extractors.published.focused_attention import FocusedAttention
from extractors.published.multi_head_attention import MultiHeadAttention
from extractors.published.network import Network
from extractors.published.table_filling import TableFilling

ARCHITECTURES: dict[str, type[Network]] = {
    "table-filling": TableFilling,
    "focused-attention": FocusedAttention,
    "bigru-textcnn": BigruTextcnn,
    "multi-head-attention": MultiHeadAttention,
    "bilstm-mha-crf": BilstmMhaCrf,
}
