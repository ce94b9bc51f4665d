// The operators that we cannot evaluate, but whose effects we know: by name, or by family.
#include "Table.h"

#include "llvm/ADT/StringExtras.h"

#include <array>

namespace anf::ops {

static constexpr Effects Memory = Effects::Reads | Effects::Writes;

static constexpr llvm::StringLiteral PureOps =
    "AccumulateNV2 AdaptiveAvgPool2DGradExt AdaptiveAvgPool3DGradExt AddLayerNormGrad "
    "AddLayerNormV2 AddRmsNorm AddRmsNormDynamicQuant AddRmsNormQuantV2 AffineGridGrad AllFinite "
    "Angle Any AnyExt ApplyRotaryPosEmb ArgminV2 AvgPool2DGrad AvgPool3DGradExt AvgPoolV1 "
    "BatchNormElemtGrad BatchNormGradExt BatchNormGradGrad BatchNormGradWithActivation "
    "BatchNormGradWithAddAndActivation BatchNormReduceGrad BatchNormStats BatchToSpace "
    "BatchToSpaceNDV2 BinaryCrossEntropyWithLogitsBackward BNTrainingReduce bool_eq "
    "BroadcastGradientArgs CdistGrad ChannelShuffle CholeskyGrad Coalesce Col2ImGrad "
    "CompareAndBitpack Complex ComplexAbs ComputeAccidentalHits ConvolutionGrad ConvolutionStr "
    "ConvolutionStrGrad ConvTbc Correlate CosineEmbeddingLoss CrossEntropyLoss "
    "CrossEntropyLossGrad CTCGreedyDecoder CTCLoss CTCLossV2Grad DataFormatDimMap "
    "DataFormatVecPermute DCT DCTN DepthwiseConv2dNative DepthwiseConv2dNativeBackpropFilter "
    "DepthwiseConv2dNativeBackpropInput DequantSwigluQuant Dilation2D Dilation2DBackpropFilter "
    "Dilation2DBackpropInput DropoutDoMask DropoutDoMaskExt DropoutGradExt DType "
    "DynamicBlockQuant DynamicBroadcastGradientArgs DynamicGRUV2 DynamicNTK DynamicQuantExt "
    "DynamicRNN EditDistance Eig Einsum EinsumExt EinsumGrad EluGradExt EmbeddingDenseBackward "
    "EuclideanNorm FFNExt FFT FFT2 FFTFreq FFTN FFTOrtho FFTShapeCopy FFTWithSize Fill Fills "
    "FlashAttentionScore FlashAttentionScoreGrad Fmin FuncMaxPool2D FusedAddTopKDiv "
    "FusedInferAttentionScore FusedMatmulElemBinary FusedMatmulElemUnary GatherNdExt GeluGradExt "
    "GenerateEodMaskV2 Geqrf Gmm GmmBackward GmmBackwardFusion GmmV2 GmmV2Backward "
    "GmmV2BackwardFusion GridSampler2DGrad GridSampler3DGrad GroupedMatmul GroupedMatmulV2 "
    "GroupedMatmulV4 HardtanhGrad HFFT HFFT2 HFFTN HistogramFixedWidth IDCT IDCTN IFFT IFFT2 "
    "IFFTN IHFFT IHFFT2 IHFFTN Imag IncreFlashAttention Index InnerIndex InnerMoeTokenUnpermute "
    "InnerNonZero InnerUnique InSequence InvertPermutation IRFFT IRFFT2 IRFFTDouble IRFFTN "
    "KLDivGrad L1LossBackwardExt LayerNormGradExt LayerNormGradGrad LayerNormGradV3 LayerNormV3 "
    "LeakyReLUGradExt LightningIndexer LightningIndexerGrad LinalgQr list_equal ListToTuple "
    "LogSigmoidGrad LpNormV2 LRNGrad Lstsq LstsqV2 LstsqV2Grad Lu LuSolve LuUnpack LuUnpackGrad "
    "make_range make_slice MatmulBiasSplitOut2 MatmulBiasSplitOut3 MatmulBiasSplitSiluOut2 "
    "MatmulSplitOut2 MatmulSplitOut3 MatmulSplitSiluFastgeluAddMulOut1 MatmulSplitSiluMulOut1 "
    "MatmulSplitSiluOut2 MatrixDiagPartV3 MatrixDiagV3 MatrixExp MatrixLogarithm MatrixSolveLs "
    "MaximumGradGrad MaxPoolGradWithIndices MaxPoolGradWithMask MaxPoolV1 MaxUnpool2DGrad "
    "MaxUnpool3DGrad MedianGrad MishGradExt Mla MoeComputeExpertTokens MoeFinalizeRouting "
    "MoeGatingTopKSoftmax MoeInitRouting MoeInitRoutingQuantV2 MoeInitRoutingV2 MoeTokenPermute "
    "MoeTokenPermuteGrad MoeTokenUnpermute MoeTokenUnpermuteGrad MSELossGradExt "
    "MultilabelMarginLoss MultilabelMarginLossGrad MultiMarginLossGrad MultiScaleDeformableAttn "
    "MultiScaleDeformableAttnGrad MvlgammaGrad NLLLoss2dGrad NonZeroExt Norm NpuGelu NsaCompress "
    "NsaCompressAttention NsaCompressGrad NsaSelectAttention NsaSelectAttentionGrad NuclearNorm "
    "Orgqr Ormqr PagedAttention PagedAttentionMask PdistGrad Polar PromptFlashAttention "
    "PSROIPooling PSROIPoolingGrad PsROIPoolingGrad QMatmulSplitSiluFastgeluAddMulOut1 "
    "QMatmulSplitSiluMulOut1 Qr QuantBatchMatmul QuantbatchmatmulSplitOut2 "
    "QuantbatchmatmulSplitOut3 QuantbatchmatmulSplitSiluOut2 QuantLinearSparse QuantMatmul "
    "QuantV2 RaggedRange RangeV2 ReflectionPad1DGrad ReflectionPad2DGrad ReflectionPad3DGrad "
    "ReLUV2 RepeatInterleaveGrad ReplicationPad1DGrad ReplicationPad2DGrad ReplicationPad3DGrad "
    "ResizeD ResizeV2Grad RFFT RFFT2 RFFTFreq RFFTN RingAttentionUpdate RmsNormGrad RmsNormQuant "
    "ROIAlign ROIAlignGrad RotaryPositionEmbedding RotaryPositionEmbeddingGrad RotatedIou "
    "ScalarLog ScaleAndTranslateGrad SelfAdjointEig SeluGrad SequenceAddN SequenceConcat "
    "SequenceCount SequenceIndex SequenceSliceGrad SequenceSliceSetItem SequenceStack "
    "SequenceUnstack SequenceZerosLike ShapeCalc ShapeMulGrad SoftMarginLossGrad SoftmaxBackward "
    "SoftmaxGrad SoftplusGradExt SpaceToBatch SparseFlashAttention SparseFlashAttentionGrad "
    "SparseSegmentMean SparseSegmentMeanGrad SparseSegmentSqrtNGrad "
    "SparseSegmentSumGrad SparseSliceGrad SparseSoftmaxCrossEntropyWithLogitsV2 "
    "SpeedFusionAttention SpeedFusionAttentionGrad SplitV STFT Svd SwiGLUDynamicQuant SwigluGrad "
    "ThresholdGrad TopKRouter TopPRouter TraceV2Grad TransposeBatchMatmulTranspose TransShape "
    "TriangularSolve TridiagonalMatMul TridiagonalSolve tuple_equal TupleToArray TupleToList "
    "UniqueDim UniqueGrad WeightQuantBatchMatmul";

/// Pure, but the result may share storage with the first operand.
static constexpr llvm::StringLiteral ViewOps =
    "AsStrided Chunk FormatCast InsertGemV2InBackward SelectExt ToDevice ToDtype ToOther "
    "TransData TransposeExt Unsqueeze UnstackExt ViewDtype";

static constexpr llvm::StringLiteral SureViewOps = "ImagView RealView";

/// These write their first operand, and return it.
static constexpr llvm::StringLiteral InPlaceOps =
    "InnerInplaceIndexPut InplaceAddmm InplaceAddr InplaceClampScalar InplaceClampTensor "
    "InplaceDivMod InplaceDivMods InplaceElu InplaceErfinv InplaceExp InplaceFillDiagonal "
    "InplaceFloor InplaceHardtanh InplaceIndexAddExt InplaceIndexCopy InplaceIndexFillScalar "
    "InplaceIndexFillTensor InplaceIndexPut InplaceLog InplaceMaskedFillScalar "
    "InplaceMaskedFillTensor InplaceMaskedScatter InplacePut InplaceScatterAdd InplaceScatterSrc "
    "InplaceScatterSrcReduce InplaceScatterValue InplaceScatterValueReduce InplaceSigmoid "
    "InplaceSign InplaceSiLU InplaceTanh InplaceThreshold";

static constexpr llvm::StringLiteral SnapshotOps = "Copy";

static constexpr llvm::StringLiteral WritingOps =
    "AdamW ApplyAdamW ApplyCamePart1 ApplyCamePart2 ApplyCamePart3 ApplyCamePart4 BatchNormElemt "
    "BatchNormGatherStatsWithCounts BatchNormWithActivation BatchNormWithAddAndActivation "
    "BNTrainingUpdate CacheSwapTable CopyToDevice CopyToHost CopyWithSlice Detach DynamicAssign "
    "Free FusedAdaFactor FusedBatchNorm FusedBatchNormEx FusedCastAdamWeightDecay "
    "FusedWeightScaleApplyMomentum Generator GroupTopk InplaceGroupedMatmulAdd "
    "InplaceMatmulAdd InplaceStopGradient InplaceToDevice InstanceNorm InstanceNormV2 "
    "KVCacheScatterUpdate KvScaleCache Lamb MapCacheIdx MlaPreprocess NPUAllocFloatStatus "
    "NPUClearFloatStatus NPUClearFloatStatusV2 NPUGetFloatStatus NPUGetFloatStatusV2 "
    "ReshapeAndCache SetData SilentCheckV2 SilentCheckV3 UpdateCache UpdateToDevice "
    "UpdateToRemote";

static constexpr llvm::StringLiteral InputOutputOps =
    "Assert BatchEnqueue Dequeue DumpGradient GetNext PyExecute PyFunc PyInterpret TensorDump";

static constexpr llvm::StringLiteral RandomOps =
    "BernoulliExt Cauchy Dropout2dExt DropoutExt DropoutGenMaskExt FractionalAvgPool "
    "FractionalMaxPool FuncDropoutExt Gamma LogNormalReverse MultinomialExt NonDeterministicInts "
    "NormalFloatFloat NormalFloatTensor NormalTensorFloat NormalTensorTensor "
    "ParameterizedTruncatedNormal Poisson RandExt RandInt RandIntLike RandLikeExt Randn RandnLike "
    "RandpermExt RandpermV2 SampleDistortedBoundingBoxV2 TruncatedNormal UniformExt";

static constexpr llvm::StringLiteral CollectiveOps =
    "Barrier BatchISendIRecv Broadcast MatmulAllReduceAddRmsNorm MatmulReduceScatter "
    "MoeDistributeCombine MoeDistributeDispatch Receive Reduce Send";

static constexpr llvm::StringLiteral RandomWritingOps =
    "InplaceBernoulliScalar InplaceBernoulliTensor InplaceExponential InplaceNormal InplaceRandom "
    "InplaceUniform";

static constexpr llvm::StringLiteral CollectiveWritingOps =
    "AllGatherMatmul CreateSymmetricMemory DistCommAllGather DistCommAllGatherIntoTensor "
    "DistCommAllGatherIntoTensorUneven DistCommAllReduce DistCommAllToAllV DistCommAllToAllVC "
    "DistCommAllToAllVSingle DistCommBarrier DistCommBatchIsendIrecv DistCommBroadcast "
    "DistCommGather DistCommGatherIntoTensor DistCommIrecv DistCommIsend DistCommReduce "
    "DistCommReduceScatter DistCommReduceScatterTensor DistCommReduceScatterTensorUneven "
    "DistCommScatter DistCommScatterTensor GetMem InnerCommAllGather InnerCommAllReduce "
    "InnerCommAllToAllV InnerCommIrecv InnerCommIsend InnerCommReduceScatter PutMem PutMemSignal "
    "SignalOp SignalWaitUntil";

/// These run a user's code, or give memory that nothing has set.
static constexpr llvm::StringLiteral OpaqueOps =
    "AShardIdentity CellBackwardHook CustomExt Empty EmptyLike GEGraphOp NewEmpty";

void addNamedOps(Table &table) {
  table.addNames(PureOps, {});
  table.addNames(ViewOps, {}, MayAlias);
  table.addNames(SureViewOps, Effects::Reads, View | MayAlias);
  table.addNames(InPlaceOps, Memory, ReturnsTarget | MayAlias);

  table.addNames(SnapshotOps, Effects::Reads, Snapshot);
  table.addNames(WritingOps, Memory);
  table.addNames("GetData", Memory, MayAlias);
  table.addNames(InputOutputOps, Effects::IO);
  table.addNames(RandomOps, Effects::Random);
  table.addNames(CollectiveOps, Effects::Communicates);
  table.addNames(RandomWritingOps, Memory | Effects::Random, ReturnsTarget | MayAlias);
  table.addNames(CollectiveWritingOps, Memory | Effects::Communicates);
  table.addNames(OpaqueOps, Effects::Unknown);
}

namespace {
struct Family {
  /// Spaces separate the patterns, each of which starts or ends with a `*`.
  llvm::StringLiteral patterns;
  Effects effects;
};
} // namespace

static constexpr auto Families = std::to_array<Family>({
    // A *View that is not in the table may be anything that takes a token.
    {"Assign* Scatter* Apply* SparseApply* FusedSparse* Adam* LambApply* Inplace* InnerInplace* "
     "ListInplace* TensorArray* MapTensor* KVCache* SilentCheck* DistComm* SyncBatchNorm* *View",
     Memory},
    {"*Summary", Effects::IO},
    {"Dropout* Uniform* Rand* Normal* Multinomial* Bernoulli* *CandidateSampler InplaceBernoulli* "
     "InplaceExponential* InplaceNormal* InplaceRandom* InplaceUniform*",
     Effects::Random},
    {"AllReduce* AllGather* ReduceScatter* AlltoAll* AllToAll* NeighborExchange* Collective* "
     "DistComm* InnerComm* SyncBatchNorm*",
     Effects::Communicates},
});

static bool matches(StringRef name, StringRef pattern) {
  return pattern.front() == '*' ? endsWith(name, pattern.drop_front())
                                : startsWith(name, pattern.drop_back());
}

Effects familyEffects(StringRef opName) {
  Effects effects;
  for (const Family &family : Families)
    for (StringRef pattern : llvm::split(family.patterns, ' '))
      if (matches(opName, pattern))
        effects |= family.effects;
  return effects.isPure() ? Effects::Unknown : effects;
}

} // namespace anf::ops
