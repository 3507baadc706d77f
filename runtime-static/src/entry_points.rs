//! The list of OpenCL's entry points.

/// Calls a macro with the slots of `cl_icd_dispatch` in order, under the symbol versions that
/// `libOpenCL.so.1` gives them. Each `_` is a slot that only Windows uses.
macro_rules! with_entry_points {
    ($consumer:ident) => {
        $consumer! {
            "OPENCL_1.0": clGetPlatformIDs, clGetPlatformInfo, clGetDeviceIDs, clGetDeviceInfo,
                clCreateContext, clCreateContextFromType, clRetainContext, clReleaseContext, clGetContextInfo,
                clCreateCommandQueue, clRetainCommandQueue, clReleaseCommandQueue, clGetCommandQueueInfo,
                clSetCommandQueueProperty, clCreateBuffer, clCreateImage2D, clCreateImage3D,
                clRetainMemObject, clReleaseMemObject, clGetSupportedImageFormats, clGetMemObjectInfo,
                clGetImageInfo, clCreateSampler, clRetainSampler, clReleaseSampler, clGetSamplerInfo,
                clCreateProgramWithSource, clCreateProgramWithBinary, clRetainProgram, clReleaseProgram,
                clBuildProgram, clUnloadCompiler, clGetProgramInfo, clGetProgramBuildInfo, clCreateKernel,
                clCreateKernelsInProgram, clRetainKernel, clReleaseKernel, clSetKernelArg, clGetKernelInfo,
                clGetKernelWorkGroupInfo, clWaitForEvents, clGetEventInfo, clRetainEvent, clReleaseEvent,
                clGetEventProfilingInfo, clFlush, clFinish, clEnqueueReadBuffer, clEnqueueWriteBuffer,
                clEnqueueCopyBuffer, clEnqueueReadImage, clEnqueueWriteImage, clEnqueueCopyImage,
                clEnqueueCopyImageToBuffer, clEnqueueCopyBufferToImage, clEnqueueMapBuffer, clEnqueueMapImage,
                clEnqueueUnmapMemObject, clEnqueueNDRangeKernel, clEnqueueTask, clEnqueueNativeKernel,
                clEnqueueMarker, clEnqueueWaitForEvents, clEnqueueBarrier, clGetExtensionFunctionAddress,
                clCreateFromGLBuffer, clCreateFromGLTexture2D, clCreateFromGLTexture3D,
                clCreateFromGLRenderbuffer, clGetGLObjectInfo, clGetGLTextureInfo, clEnqueueAcquireGLObjects,
                clEnqueueReleaseGLObjects, clGetGLContextInfoKHR [_ _ _ _ _ _];
            "OPENCL_1.1": clSetEventCallback, clCreateSubBuffer, clSetMemObjectDestructorCallback,
                clCreateUserEvent, clSetUserEventStatus, clEnqueueReadBufferRect, clEnqueueWriteBufferRect,
                clEnqueueCopyBufferRect, clCreateSubDevicesEXT, clRetainDeviceEXT, clReleaseDeviceEXT,
                clCreateEventFromGLsyncKHR;
            "OPENCL_1.2": clCreateSubDevices, clRetainDevice, clReleaseDevice, clCreateImage,
                clCreateProgramWithBuiltInKernels, clCompileProgram, clLinkProgram, clUnloadPlatformCompiler,
                clGetKernelArgInfo, clEnqueueFillBuffer, clEnqueueFillImage, clEnqueueMigrateMemObjects,
                clEnqueueMarkerWithWaitList, clEnqueueBarrierWithWaitList,
                clGetExtensionFunctionAddressForPlatform, clCreateFromGLTexture [_ _ _ _ _ _ _ _ _ _];
            "OPENCL_1.0": clCreateFromEGLImageKHR, clEnqueueAcquireEGLObjectsKHR,
                clEnqueueReleaseEGLObjectsKHR, clCreateEventFromEGLSyncKHR;
            "OPENCL_2.0": clCreateCommandQueueWithProperties, clCreatePipe, clGetPipeInfo, clSVMAlloc,
                clSVMFree, clEnqueueSVMFree, clEnqueueSVMMemcpy, clEnqueueSVMMemFill, clEnqueueSVMMap,
                clEnqueueSVMUnmap, clCreateSamplerWithProperties, clSetKernelArgSVMPointer,
                clSetKernelExecInfo, clGetKernelSubGroupInfoKHR;
            "OPENCL_2.1": clCloneKernel, clCreateProgramWithIL, clEnqueueSVMMigrateMem,
                clGetDeviceAndHostTimer, clGetHostTimer, clGetKernelSubGroupInfo,
                clSetDefaultDeviceCommandQueue;
            "OPENCL_2.2": clSetProgramReleaseCallback, clSetProgramSpecializationConstant;
            "OPENCL_3.0": clCreateBufferWithProperties, clCreateImageWithProperties,
                clSetContextDestructorCallback;
        }
    };
}
pub(crate) use with_entry_points;
