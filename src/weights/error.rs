//! Why a model's weights cannot be used.

/// Names that come from a file are already safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WeightsError {
    #[error("the model has no safetensors file")]
    Absent,
    #[error("the model is an adapter; merge it into its base first")]
    Adapter,
    #[error("{file} cannot be read: {cause}")]
    Unreadable { file: String, cause: String },
    #[error("no tensor is named like an embedding")]
    NoEmbedding,
    #[error("the weights are quantized ({0}); start from the model in F32, F16 or BF16")]
    Quantized(String),
    #[error("the tensor `{tensor}` {problem}")]
    Unsuitable { tensor: String, problem: String },
}

impl WeightsError {
    pub(super) fn unreadable(file: &str, cause: impl ToString) -> Self {
        let [file, cause] = [file, &cause.to_string()].map(|text| crate::text::printable(text).to_string());
        WeightsError::Unreadable { file, cause }
    }

    pub(super) fn unsuitable(tensor: &str, problem: impl Into<String>) -> Self {
        WeightsError::Unsuitable { tensor: crate::text::printable(tensor).to_string(), problem: problem.into() }
    }
}
