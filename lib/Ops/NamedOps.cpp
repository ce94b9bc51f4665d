// The operators that we cannot evaluate, but whose effects we know: by name, or by family.
#include "Table.h"

#include "llvm/ADT/StringExtras.h"

#include <array>

namespace anf::ops {

static constexpr Effects Memory = Effects::Reads | Effects::Writes;

static constexpr llvm::StringLiteral PureOps =
    "AbsGrad AccumulateNV2 ACosGrad AcoshGrad AdaptiveAvgPool1D AdaptiveAvgPool2D "
    "AdaptiveAvgPool2DExt AdaptiveAvgPool2DGrad AdaptiveAvgPool3D AdaptiveAvgPool3DExt "
    "AdaptiveAvgPool3DGrad AdaptiveMaxPool1D AdaptiveMaxPool2D AdaptiveMaxPool2DGrad "
    "AdaptiveMaxPool3D AdaptiveMaxPool3DGrad Addbmm Addcdiv AddcdivExt Addcmul AddcmulExt "
    "AddLayerNormGrad AddLayerNormV2 Addmm Addmv AddRmsNorm AffineGrid AffineGridGrad AllFinite "
    "Angle Any AnyExt ApplyRotaryPosEmb ArgminV2 ArgSort AsinGrad AsinhGrad AtanGrad AvgPool1D "
    "AvgPool2D AvgPool2DGrad AvgPool3D AvgPool3DExt AvgPool3DGrad AvgPoolV1 Baddbmm "
    "BatchNormElemtGrad BatchNormGrad BatchNormReduceGrad BatchNormStats BatchToSpace "
    "BatchToSpaceNDV2 BCEWithLogitsLoss Betainc BinaryCrossEntropy BinaryCrossEntropyGrad "
    "Bincount BincountExt BitwiseAndScalar BitwiseAndTensor BitwiseNot BitwiseOrScalar "
    "BitwiseOrTensor BitwiseXorScalar BitwiseXorTensor BNTrainingReduce bool_eq "
    "BroadcastGradientArgs Bucketize Cdist CdistGrad ChannelShuffle Cholesky "
    "CholeskyGrad CholeskyInverse CholeskySolve Coalesce Col2Im Col2ImExt Col2ImGrad "
    "CompareAndBitpack Complex ComplexAbs ComputeAccidentalHits Conj ConjugateTranspose "
    "ConstantPadND Conv1DExt Conv1DPadding Conv2DExt "
    "Conv2DPadding Conv3D Conv3DBackpropFilter Conv3DBackpropInput Conv3DExt Conv3DPadding "
    "Conv3DTranspose Convolution ConvolutionGrad ConvolutionStr ConvolutionStrGrad ConvTbc "
    "ConvTranspose2D Correlate CosineEmbeddingLoss CountNonZero Cross CrossEntropyLoss "
    "CrossEntropyLossGrad CTCGreedyDecoder CTCLoss CTCLossV2 CTCLossV2Grad Cummax Cummin "
    "CumminExt CumsumExt CumulativeLogsumexp DataFormatDimMap DataFormatVecPermute DepthToSpace "
    "DepthwiseConv2dNative DepthwiseConv2dNativeBackpropFilter DepthwiseConv2dNativeBackpropInput "
    "Diag DiagExt DiagPart Digamma Dilation2D Dilation2DBackpropFilter Dilation2DBackpropInput "
    "Dot DropoutDoMask DropoutDoMaskExt DropoutGrad DropoutGradExt DType "
    "DynamicBroadcastGradientArgs DynamicBroadcastTo DynamicGRUV2 DynamicRNN EditDistance Eig "
    "Einsum EinsumExt EinsumGrad EluExt EluGrad EmbeddingLookup Eps EqualCount EqualExt Erfinv "
    "EuclideanNorm Exp2 ExtractImagePatches ExtractVolumePatches FastGeLUGrad FFT Fill Fills "
    "FlattenGrad Fmax Fmin FmodScalar FmodTensor Frac FullLike FuncMaxPool2D GatherNdExt Gcd "
    "GeLUGrad Geqrf Ger GLU GluGrad GridSampler2D GridSampler2DGrad GridSampler3D "
    "GridSampler3DGrad GroupNorm GroupNormGrad HammingWindow Hardtanh HardtanhGrad Heaviside HFFT "
    "HistcExt Histogram HistogramFixedWidth HShrink HShrinkGrad HSigmoidGrad HSwishGrad Hypot "
    "IFFT Igamma Igammac IHFFT Im2Col Im2ColExt Imag Index IndexAddExt IndexFill IndexFillScalar "
    "IndexFillTensor IndexSelect InnerIndex InnerNonZero InnerUnique InSequence InTopK Inv Invert "
    "InvertPermutation InvGrad IOU IRFFT IsClose IsNegInf KLDiv KLDivGrad KLDivLoss KLDivLossGrad "
    "Kthvalue L1LossExt L2Loss L2NormalizeGrad LayerNormExt LayerNormGrad LayerNormV3 Lcm "
    "LeftShift Lerp LerpScalar Lgamma LinalgQr LinalgVectorNorm LinSpace LinSpaceExt list_equal "
    "ListDiff Log10 Log2 LogAddExp LogAddExp2 Logit LogitGrad LogMatrixDeterminant LogSigmoid "
    "LogSigmoidGrad LogSoftmaxExt LogSoftmaxGrad LogSpace LogSumExp LowerBound LpNorm LpNormV2 "
    "LRN LRNGrad Lstsq LstsqV2 LstsqV2Grad Lu LuSolve LuUnpack LuUnpackGrad make_range make_slice "
    "MaskedFillScalar MaskedScatter MaskedSelectGrad MatrixBandPart MatrixDeterminant "
    "MatrixDiagPartV3 MatrixDiagV3 MatrixExp MatrixInverse MatrixInverseExt MatrixLogarithm "
    "MatrixPower MatrixSetDiagV3 MatrixSolve MatrixSolveLs MatrixTriangularSolve MaxDim "
    "MaximumGrad MaxPool3D MaxPool3DGrad MaxPool3DWithArgmax MaxPoolV1 "
    "MaxPoolWithArgmaxV2 MaxPoolWithIndices MaxPoolWithMask MaxUnpool2D MaxUnpool2DExt "
    "MaxUnpool2DGrad MaxUnpool3D MaxUnpool3DGrad Median MedianDim MedianExt MedianGrad MinDim "
    "MinimumGrad MirrorPad MirrorPadGrad MishExt Mm MSELossExt MulNoNan MultilabelMarginLoss "
    "MultilabelMarginLossGrad MultiMarginLoss MultiMarginLossGrad MultiScaleDeformableAttn "
    "MultiScaleDeformableAttnGrad Mv Mvlgamma MvlgammaGrad Nansum NanToNum NewFull NewOnes "
    "NewZeros NextAfter NLLLoss NLLLoss2d NLLLoss2dGrad NLLLossGrad NMSWithMask NonZeroExt Norm "
    "NpuGelu NsaCompress NsaCompressGrad NthElement NuclearNorm OneHotExt Orgqr Ormqr Outer "
    "Padding PadV3Grad Pdist PdistGrad PixelShuffle Polar Polygamma PopulationCount PReLUGrad "
    "PSROIPooling PSROIPoolingGrad PsROIPoolingGrad Qr RaggedRange RangeV2 Real ReciprocalGrad "
    "ReduceStd ReflectionPad1D ReflectionPad1DGrad ReflectionPad2D ReflectionPad2DGrad "
    "ReflectionPad3D ReflectionPad3DGrad ReLU6Grad ReLUV2 ReLUV3 Renorm Repeat "
    "RepeatInterleaveGrad RepeatInterleaveInt RepeatInterleaveTensor ReplicationPad1D "
    "ReplicationPad1DGrad ReplicationPad2D ReplicationPad2DGrad ReplicationPad3D "
    "ReplicationPad3DGrad ResizeBicubic ResizeBicubicGrad ResizeBilinearGrad ResizeBilinearV2 "
    "ResizeLinear1D ResizeLinear1DGrad ResizeNearestNeighbor ResizeNearestNeighborGrad "
    "ResizeNearestNeighborV2 ResizeNearestNeighborV2Grad ResizeV2Grad ReverseSequence RFFT "
    "RightShift RmsNorm RmsNormGrad ROIAlign ROIAlignGrad Roll RotaryPositionEmbedding "
    "RotaryPositionEmbeddingGrad RotatedIou RsqrtGrad ScalarLog ScaleAndTranslateGrad Scatter "
    "ScatterAddExt ScatterAddWithAxis ScatterValue SearchSorted SegmentMax SegmentMean SegmentMin "
    "SegmentProd SegmentSum SelfAdjointEig SeLUExt SeluGrad SequenceAddN SequenceConcat "
    "SequenceCount SequenceIndex SequenceSliceGrad SequenceSliceSetItem SequenceStack "
    "SequenceUnstack SequenceZerosLike ShapeCalc ShapeMulGrad SigmoidCrossEntropyWithLogits "
    "SigmoidCrossEntropyWithLogitsGrad SiLUGrad Sinc SliceGrad SmoothL1Loss SmoothL1LossGrad "
    "SoftMarginLoss SoftMarginLossGrad SoftmaxGrad SoftplusExt SoftplusGrad SoftShrink "
    "SoftShrinkGrad SolveTriangular Sort SortExt SpaceToBatch SpaceToBatchND SpaceToDepth "
    "SparseGatherV2 SparseSegmentMean SparseSegmentMeanGrad SparseSegmentSqrtNGrad "
    "SparseSegmentSumGrad SparseSliceGrad SparseSoftmaxCrossEntropyWithLogits "
    "SparseSoftmaxCrossEntropyWithLogitsV2 SplitV SquareSumAll Std StdMean STFT StridedSliceGrad "
    "Svd Swiglu SwigluGrad Take TensorScatterDiv TensorScatterElements TensorScatterMax "
    "TensorScatterMin TensorScatterMul TensorScatterSub Threshold ThresholdGrad TopkExt Trace "
    "TraceExt TraceGrad TraceV2 TraceV2Grad TransposeBatchMatmulTranspose TransShape "
    "TriangularSolve TridiagonalMatMul TridiagonalSolve TrilIndices TripletMarginLoss TriuIndices "
    "tuple_equal TupleToArray Unique Unique2 UniqueConsecutive UniqueDim UniqueGrad UniqueWithPad "
    "UnravelIndex UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum "
    "UpperBound UpsampleBicubic2D UpsampleBicubic2DGrad UpsampleBilinear2D UpsampleBilinear2DGrad "
    "UpsampleLinear1D UpsampleLinear1DGrad UpsampleNearest1DGrad UpsampleNearest2DGrad "
    "UpsampleNearest3DGrad UpsampleTrilinear3D UpsampleTrilinear3DGrad Var VarMean Vdot Xdivy "
    "Xlogy XLogYScalarOther XLogYScalarSelf Zeta";

/// Pure, but the result may share storage with the first operand.
static constexpr llvm::StringLiteral ViewOps =
    "AsStrided Chunk Expand ExpandAs IdentityN Meshgrid SelectExt TExt "
    "ToDtype ToOther TransposeExt TypeAs Unsqueeze UnstackExt View ViewAs ViewDtype";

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
    "AdamW BatchNormElemt BatchNormGatherStatsWithCounts BNTrainingUpdate CacheSwapTable "
    "CopyToDevice CopyToHost CopyWithSlice Detach DynamicAssign Embedding Free FusedAdaFactor "
    "FusedBatchNorm FusedBatchNormEx FusedCastAdamWeightDecay FusedWeightScaleApplyMomentum "
    "Generator GetData GroupTopk IndexAdd InstanceNorm InstanceNormV2 KvScaleCache Lamb "
    "MapCacheIdx MlaPreprocess NPUAllocFloatStatus NPUClearFloatStatus NPUClearFloatStatusV2 "
    "NPUGetFloatStatus NPUGetFloatStatusV2 ReshapeAndCache SetData UpdateCache UpdateToDevice "
    "UpdateToRemote";

static constexpr llvm::StringLiteral InputOutputOps =
    "Assert BatchEnqueue Dequeue DumpGradient GetNext PyExecute PyFunc PyInterpret "
    "TensorDump";

static constexpr llvm::StringLiteral RandomOps =
    "Cauchy FractionalAvgPool FractionalMaxPool FuncDropoutExt Gamma LogNormalReverse "
    "NonDeterministicInts ParameterizedTruncatedNormal Poisson SampleDistortedBoundingBoxV2 "
    "TruncatedNormal";

static constexpr llvm::StringLiteral CollectiveOps =
    "Barrier BatchISendIRecv Broadcast MatmulAllReduceAddRmsNorm MatmulReduceScatter "
    "MoeDistributeCombine MoeDistributeDispatch Receive Reduce Send";

void addNamedOps(Table &table) {
  table.addNames(PureOps, {});
  table.addNames(ViewOps, {}, MayAlias);
  table.addNames(SureViewOps, Effects::Reads, View | MayAlias);
  table.addNames(InPlaceOps, Memory, ReturnsTarget | MayAlias);
  table.addNames("CheckNumerics", Effects::Checks);
  table.addNames(SnapshotOps, Effects::Reads, Snapshot);
  table.addNames(WritingOps, Memory);
  table.addNames(InputOutputOps, Effects::IO);
  table.addNames(RandomOps, Effects::Random);
  table.addNames(CollectiveOps, Effects::Communicates);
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
