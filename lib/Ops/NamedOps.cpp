// The operators that we cannot evaluate, but whose effects we know: by name, or by family.
#include "Table.h"

#include "llvm/ADT/StringExtras.h"

#include <array>

namespace anf::ops {

static constexpr Effects Memory = Effects::Reads | Effects::Writes;

static constexpr llvm::StringLiteral PureOps =
    "Abs AbsGrad AccumulateNV2 ACos AcosExt ACosGrad Acosh AcoshExt AcoshGrad AdaptiveAvgPool1D "
    "AdaptiveAvgPool2D AdaptiveAvgPool2DExt AdaptiveAvgPool2DGrad AdaptiveAvgPool3D "
    "AdaptiveAvgPool3DExt AdaptiveAvgPool3DGrad AdaptiveMaxPool1D AdaptiveMaxPool2D "
    "AdaptiveMaxPool2DGrad AdaptiveMaxPool3D AdaptiveMaxPool3DGrad Add Addbmm Addcdiv AddcdivExt "
    "Addcmul AddcmulExt AddExt AddLayerNormGrad AddLayerNormV2 Addmm Addmv AddN AddRmsNorm "
    "AddScalar AddV2 AffineGrid AffineGridGrad AllFinite Angle Any AnyExt ApplyRotaryPosEmb "
    "Arange Argmax ArgMaxExt ArgMaxWithValue Argmin ArgMinExt ArgminV2 ArgMinWithValue ArgSort "
    "Asin AsinExt AsinGrad Asinh AsinhExt AsinhGrad Atan Atan2 Atan2Ext AtanExt AtanGrad Atanh "
    "AvgPool AvgPool1D AvgPool2D AvgPool2DGrad AvgPool3D AvgPool3DExt AvgPool3DGrad AvgPoolGrad "
    "AvgPoolV1 Baddbmm BatchMatMul BatchMatMulExt BatchNormElemtGrad BatchNormGrad "
    "BatchNormReduceGrad BatchNormStats BatchToSpace BatchToSpaceNDV2 BCEWithLogitsLoss Betainc "
    "BiasAdd BiasAddGrad BinaryCrossEntropy BinaryCrossEntropyGrad Bincount BincountExt "
    "BitwiseAndScalar BitwiseAndTensor BitwiseNot BitwiseOrScalar BitwiseOrTensor "
    "BitwiseXorScalar BitwiseXorTensor BNTrainingReduce bool_and bool_eq bool_not bool_or BoolNot "
    "BroadcastGradientArgs Bucketize Cast Cdist CdistGrad Ceil CeLU ChannelShuffle CheckNumerics "
    "Cholesky CholeskyGrad CholeskyInverse CholeskySolve ClampScalar ClampTensor Coalesce Col2Im "
    "Col2ImExt Col2ImGrad CompareAndBitpack Complex ComplexAbs ComputeAccidentalHits Concat Conj "
    "ConjugateTranspose ConstantPadND Conv1DExt Conv1DPadding Conv2D Conv2DBackpropFilter "
    "Conv2DBackpropInput Conv2DExt Conv2DPadding Conv3D Conv3DBackpropFilter Conv3DBackpropInput "
    "Conv3DExt Conv3DPadding Conv3DTranspose Convolution ConvolutionGrad ConvolutionStr "
    "ConvolutionStrGrad ConvTbc ConvTranspose2D Correlate Cos Cosh CosineEmbeddingLoss "
    "CountNonZero Cross CrossEntropyLoss CrossEntropyLossGrad CTCGreedyDecoder CTCLoss CTCLossV2 "
    "CTCLossV2Grad Cummax Cummin CumminExt CumProd CumSum CumsumExt CumulativeLogsumexp "
    "DataFormatDimMap DataFormatVecPermute Dense DepthToSpace DepthwiseConv2dNative "
    "DepthwiseConv2dNativeBackpropFilter DepthwiseConv2dNativeBackpropInput Diag DiagExt DiagPart "
    "Digamma Dilation2D Dilation2DBackpropFilter Dilation2DBackpropInput Div DivMod DivMods "
    "DivNoNan Divs Dot DropoutDoMask DropoutDoMaskExt DropoutGrad DropoutGradExt DType "
    "DynamicBroadcastGradientArgs DynamicBroadcastTo DynamicGRUV2 DynamicRNN DynamicShape "
    "EditDistance Eig Einsum EinsumExt EinsumGrad Elu EluExt EluGrad EmbeddingLookup Eps EqScalar "
    "Equal EqualCount EqualExt Erf Erfc Erfinv EuclideanNorm Exp Exp2 Expm1 ExtractImagePatches "
    "ExtractVolumePatches Eye FastGeLU FastGeLUGrad FFT Fill Fills FillScalar FillTensor FillV2 "
    "FlattenGrad Floor FloorDiv FloorDivScalar FloorMod Fmax Fmin FmodScalar FmodTensor Frac "
    "FullLike FuncMaxPool2D Gather GatherD GatherNd GatherNdExt GatherV2 Gcd Gelu GeLU GeluExt "
    "GeLUGrad Geqrf Ger GLU GluGrad Greater GreaterEqual GreaterEqualScalar GridSampler2D "
    "GridSampler2DGrad GridSampler3D GridSampler3DGrad GroupNorm GroupNormGrad HammingWindow "
    "Hardtanh HardtanhGrad Heaviside HFFT HistcExt Histogram HistogramFixedWidth HShrink "
    "HShrinkGrad HSigmoid HSigmoidGrad HSwish HSwishGrad Hypot IFFT Igamma Igammac IHFFT Im2Col "
    "Im2ColExt Imag Index IndexAddExt IndexFill IndexFillScalar IndexFillTensor IndexSelect "
    "InnerIndex InnerNonZero InnerUnique InSequence InTopK Inv Invert InvertPermutation InvGrad "
    "IOU IRFFT IsClose IsFinite IsInf IsNan IsNegInf KLDiv KLDivGrad KLDivLoss KLDivLossGrad "
    "Kthvalue L1LossExt L2Loss L2Normalize L2NormalizeGrad LayerNorm LayerNormExt LayerNormGrad "
    "LayerNormV3 Lcm LeakyReLUExt LeftShift Lerp LerpScalar Less LessEqual LessScalar Lgamma "
    "LinalgQr LinalgVectorNorm LinSpace LinSpaceExt list_equal list_setitem ListDiff ListToTensor "
    "Log Log10 Log1p Log2 LogAddExp LogAddExp2 LogicalAnd LogicalNot LogicalOr LogicalXor Logit "
    "LogitGrad LogMatrixDeterminant LogSigmoid LogSigmoidGrad LogSoftmax LogSoftmaxExt "
    "LogSoftmaxGrad LogSpace LogSumExp LowerBound LpNorm LpNormV2 LRN LRNGrad LSTM Lstsq LstsqV2 "
    "LstsqV2Grad Lu LuSolve LuUnpack LuUnpackGrad make_range make_slice MaskedFill "
    "MaskedFillScalar MaskedScatter MaskedSelect MaskedSelectGrad MatMul MatMulExt MatrixBandPart "
    "MatrixDeterminant MatrixDiagPartV3 MatrixDiagV3 MatrixExp MatrixInverse MatrixInverseExt "
    "MatrixLogarithm MatrixPower MatrixSetDiagV3 MatrixSolve MatrixSolveLs MatrixTriangularSolve "
    "Max MaxDim Maximum MaximumGrad MaxPool MaxPool3D MaxPool3DGrad MaxPool3DWithArgmax "
    "MaxPoolGrad MaxPoolV1 MaxPoolWithArgmaxV2 MaxPoolWithIndices MaxPoolWithMask MaxUnpool2D "
    "MaxUnpool2DExt MaxUnpool2DGrad MaxUnpool3D MaxUnpool3DGrad MeanExt Median MedianDim "
    "MedianExt MedianGrad Min MinDim Minimum MinimumGrad MirrorPad MirrorPadGrad Mish MishExt Mm "
    "Mod MSELossExt Mul MulNoNan Muls MultilabelMarginLoss MultilabelMarginLossGrad "
    "MultiMarginLoss MultiMarginLossGrad MultiScaleDeformableAttn MultiScaleDeformableAttnGrad Mv "
    "Mvlgamma MvlgammaGrad Nansum NanToNum Neg NewFull NewOnes NewZeros NextAfter NLLLoss "
    "NLLLoss2d NLLLoss2dGrad NLLLossGrad NMSWithMask NonZero NonZeroExt Norm NotEqual NpuGelu "
    "NsaCompress NsaCompressGrad NthElement NuclearNorm OneHot OneHotExt Ones OnesLike "
    "OnesLikeExt Orgqr Ormqr Outer Pack Pad Padding PadV3 PadV3Grad Pdist PdistGrad PixelShuffle "
    "Polar Polygamma PopulationCount Pow PowScalarTensor PowTensorScalar PReLU PReLUGrad ProdExt "
    "PSROIPooling PSROIPoolingGrad PsROIPoolingGrad Qr RaggedRange Range RangeV2 Rank Real "
    "RealDiv Reciprocal ReciprocalGrad ReduceAll ReduceAny ReduceMax ReduceMean ReduceMin "
    "ReduceProd ReduceStd ReduceSum ReflectionPad1D ReflectionPad1DGrad ReflectionPad2D "
    "ReflectionPad2DGrad ReflectionPad3D ReflectionPad3DGrad ReLU ReLU6 ReLU6Grad ReluGrad ReLUV2 "
    "ReLUV3 RemainderScalarTensor RemainderTensorScalar RemainderTensorTensor Renorm Repeat "
    "RepeatInterleaveGrad RepeatInterleaveInt RepeatInterleaveTensor ReplicationPad1D "
    "ReplicationPad1DGrad ReplicationPad2D ReplicationPad2DGrad ReplicationPad3D "
    "ReplicationPad3DGrad ResizeBicubic ResizeBicubicGrad ResizeBilinearGrad ResizeBilinearV2 "
    "ResizeLinear1D ResizeLinear1DGrad ResizeNearestNeighbor ResizeNearestNeighborGrad "
    "ResizeNearestNeighborV2 ResizeNearestNeighborV2Grad ResizeV2Grad ReverseSequence ReverseV2 "
    "RFFT RightShift Rint RmsNorm RmsNormGrad ROIAlign ROIAlignGrad Roll RotaryPositionEmbedding "
    "RotaryPositionEmbeddingGrad RotatedIou Round Rsqrt RsqrtGrad scalar_add scalar_div scalar_eq "
    "scalar_floordiv scalar_ge scalar_gt scalar_le scalar_lt scalar_mod scalar_mul scalar_sub "
    "ScalarAdd ScalarBool ScalarCast ScalarDiv ScalarEq ScalarFloorDiv ScalarGe ScalarGt ScalarLe "
    "ScalarLog ScalarLt ScalarMax ScalarMin ScalarMod ScalarMul ScalarPow ScalarSub "
    "ScalarToTensor ScalarUadd ScalarUsub ScaleAndTranslateGrad Scatter ScatterAddExt "
    "ScatterAddWithAxis ScatterNd ScatterValue SearchSorted SegmentMax SegmentMean SegmentMin "
    "SegmentProd SegmentSum Select SelectV2 SelfAdjointEig SeLU SeLUExt SeluGrad sequence_len "
    "SequenceAdd SequenceAddN SequenceConcat SequenceCount SequenceIndex SequenceMax SequenceMin "
    "SequenceMul SequenceSlice SequenceSliceGrad SequenceSliceSetItem SequenceStack "
    "SequenceUnstack SequenceZerosLike Shape shape_mul ShapeCalc ShapeMulGrad Sigmoid "
    "SigmoidCrossEntropyWithLogits SigmoidCrossEntropyWithLogitsGrad SigmoidGrad Sign SiLU "
    "SiLUGrad Sin Sinc Sinh Size SliceGrad SmoothL1Loss SmoothL1LossGrad SoftMarginLoss "
    "SoftMarginLossGrad Softmax SoftmaxCrossEntropyWithLogits SoftmaxGrad Softplus SoftplusExt "
    "SoftplusGrad SoftShrink SoftShrinkGrad Softsign SolveTriangular Sort SortExt SpaceToBatch "
    "SpaceToBatchND SpaceToDepth SparseGatherV2 SparseSegmentMean SparseSegmentMeanGrad "
    "SparseSegmentSqrtNGrad SparseSegmentSumGrad SparseSliceGrad "
    "SparseSoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogitsV2 SplitV Sqrt "
    "SqrtGrad Square SquaredDifference SquareSumAll Stack StackExt Std StdMean STFT "
    "StridedSliceGrad Sub SubExt SubScalar SumExt Svd Swiglu SwigluGrad Take Tan Tanh TanhGrad "
    "TensorAdd TensorScatterAdd TensorScatterDiv TensorScatterElements TensorScatterMax "
    "TensorScatterMin TensorScatterMul TensorScatterSub TensorScatterUpdate TensorShape "
    "TensorToList TensorToScalar TensorToTuple Threshold ThresholdGrad Tile TopK TopkExt Trace "
    "TraceExt TraceGrad TraceV2 TraceV2Grad TransposeBatchMatmulTranspose TransShape "
    "TriangularSolve TridiagonalMatMul TridiagonalSolve Tril TrilExt TrilIndices "
    "TripletMarginLoss Triu TriuIndices Trunc TruncateDiv TruncateMod tuple_equal tuple_setitem "
    "TupleToArray TupleToTensor Unique Unique2 UniqueConsecutive UniqueDim UniqueGrad "
    "UniqueWithPad Unpack UnravelIndex UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd "
    "UnsortedSegmentSum UpperBound UpsampleBicubic2D UpsampleBicubic2DGrad UpsampleBilinear2D "
    "UpsampleBilinear2DGrad UpsampleLinear1D UpsampleLinear1DGrad UpsampleNearest1D "
    "UpsampleNearest1DGrad UpsampleNearest2D UpsampleNearest2DGrad UpsampleNearest3D "
    "UpsampleNearest3DGrad UpsampleTrilinear3D UpsampleTrilinear3DGrad Var VarMean Vdot Xdivy "
    "Xlogy XLogYScalarOther XLogYScalarSelf Zeros ZerosLike ZerosLikeExt Zeta";

/// Pure, but the result may share storage with the first operand.
static constexpr llvm::StringLiteral ViewOps =
    "AsStrided BroadcastTo Chunk Contiguous Diagonal Expand ExpandAs ExpandDims Flatten "
    "FlattenExt IdentityN ImagView Meshgrid Narrow RealView Reshape SelectExt Slice SliceExt "
    "Split SplitTensor SplitWithSize Squeeze stop_gradient StopGradient StridedSlice TExt ToDtype "
    "ToOther Transpose TransposeExt TypeAs Unsqueeze Unstack UnstackExt View ViewAs ViewDtype";

static constexpr llvm::StringLiteral SnapshotOps = "Clone Copy Identity TensorMove";

static constexpr llvm::StringLiteral WritingOps =
    "Adam AdamW AdamWeightDecay BatchNorm BatchNormElemt BatchNormExt "
    "BatchNormGatherStatsWithCounts BNTrainingUpdate CacheSwapTable CopyToDevice CopyToHost "
    "CopyWithSlice Detach DynamicAssign Embedding Free FusedAdaFactor FusedBatchNorm "
    "FusedBatchNormEx FusedCastAdamWeightDecay FusedWeightScaleApplyMomentum Generator GetData "
    "GroupTopk IndexAdd InstanceNorm InstanceNormV2 KvScaleCache Lamb MapCacheIdx MlaPreprocess "
    "NPUAllocFloatStatus NPUClearFloatStatus NPUClearFloatStatusV2 NPUGetFloatStatus "
    "NPUGetFloatStatusV2 ReshapeAndCache SetData SGD UpdateCache UpdateToDevice UpdateToRemote";

static constexpr llvm::StringLiteral InputOutputOps =
    "Assert BatchEnqueue Dequeue DumpGradient GetNext Print PyExecute PyFunc PyInterpret "
    "TensorDump";

static constexpr llvm::StringLiteral RandomOps =
    "Cauchy FractionalAvgPool FractionalMaxPool FuncDropoutExt Gamma LogNormalReverse "
    "NonDeterministicInts ParameterizedTruncatedNormal Poisson SampleDistortedBoundingBoxV2 "
    "StandardLaplace StandardNormal TruncatedNormal";

static constexpr llvm::StringLiteral CollectiveOps =
    "Barrier BatchISendIRecv Broadcast MatmulAllReduceAddRmsNorm MatmulReduceScatter "
    "MoeDistributeCombine MoeDistributeDispatch Receive Reduce Send";

void addNamedOps(Table &table) {
  table.addNames(PureOps, {});
  table.addNames(ViewOps, {}, MayAlias);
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
    // The *View operators take a token and give a reference, which others then write through.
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
