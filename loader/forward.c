// Stands in for -lOpenCL: each function finds the real one when it is first called.
//
// Every OpenCL argument is an integer or a pointer, and 64-bit Linux passes each in one word,
// so a forwarder only needs to know how many there are.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>

typedef intptr_t word;

enum { INVALID_OPERATION = -59, PLATFORM_NOT_FOUND = -1001 };

static void *find(const char *name) {
    // A preloaded runtime, such as Oclgrind, must win over the system's loader.
    void *function = dlsym(RTLD_DEFAULT, name);
    if (function) return function;
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    return loader ? dlsym(loader, name) : 0;
}

static word store(word address, int32_t value) {
    if (address) *(int32_t *)address = value;
    return 0;
}

#define LIST0(type)
#define LIST1(type) type a1
#define LIST2(type) LIST1(type), type a2
#define LIST3(type) LIST2(type), type a3
#define LIST4(type) LIST3(type), type a4
#define LIST5(type) LIST4(type), type a5
#define LIST6(type) LIST5(type), type a6
#define LIST7(type) LIST6(type), type a7
#define LIST8(type) LIST7(type), type a8
#define LIST9(type) LIST8(type), type a9
#define LIST10(type) LIST9(type), type a10
#define LIST11(type) LIST10(type), type a11
#define LIST12(type) LIST11(type), type a12
#define LIST13(type) LIST12(type), type a13
#define LIST14(type) LIST13(type), type a14

// Hidden, so that dlsym never finds the forwarder itself and no cdylib exports it.
#define FORWARD(name, count, when_missing)                                    \
    __attribute__((weak, visibility("hidden"))) word name(LIST##count(word)) { \
        static void *_Atomic cached;                                          \
        void *real = cached;                                                  \
        if (!real) cached = real = find(#name);                               \
        if (!real) return when_missing;                                       \
        return ((word (*)(LIST##count(word)))real)(LIST##count());            \
    }

#define STATUS(name, count) FORWARD(name, count, INVALID_OPERATION)
#define OBJECT(name, count) FORWARD(name, count, store(a##count, INVALID_OPERATION))
#define POINTER(name, count) FORWARD(name, count, 0)

FORWARD(clGetPlatformIDs, 3, (store(a3, 0), PLATFORM_NOT_FOUND))
OBJECT(clCloneKernel, 2)
OBJECT(clCreateBuffer, 5)
OBJECT(clCreateCommandQueue, 4)
OBJECT(clCreateCommandQueueWithProperties, 4)
OBJECT(clCreateContext, 6)
OBJECT(clCreateContextFromType, 5)
OBJECT(clCreateFromGLBuffer, 4)
OBJECT(clCreateFromGLRenderbuffer, 4)
OBJECT(clCreateFromGLTexture, 6)
OBJECT(clCreateFromGLTexture2D, 6)
OBJECT(clCreateFromGLTexture3D, 6)
OBJECT(clCreateImage, 6)
OBJECT(clCreateImage2D, 8)
OBJECT(clCreateImage3D, 10)
OBJECT(clCreateKernel, 3)
OBJECT(clCreatePipe, 6)
OBJECT(clCreateProgramWithBinary, 7)
OBJECT(clCreateProgramWithBuiltInKernels, 5)
OBJECT(clCreateProgramWithIL, 4)
OBJECT(clCreateProgramWithSource, 5)
OBJECT(clCreateSampler, 5)
OBJECT(clCreateSamplerWithProperties, 3)
OBJECT(clCreateSubBuffer, 5)
OBJECT(clCreateUserEvent, 2)
OBJECT(clLinkProgram, 9)
POINTER(clEnqueueMapBuffer, 10)
POINTER(clEnqueueMapImage, 12)
POINTER(clGetExtensionFunctionAddressForPlatform, 2)
POINTER(clSVMAlloc, 4)
STATUS(clBuildProgram, 6)
STATUS(clCompileProgram, 9)
STATUS(clCreateKernelsInProgram, 4)
STATUS(clCreateSubDevices, 5)
STATUS(clEnqueueAcquireGLObjects, 6)
STATUS(clEnqueueBarrier, 1)
STATUS(clEnqueueBarrierWithWaitList, 4)
STATUS(clEnqueueCopyBuffer, 9)
STATUS(clEnqueueCopyBufferRect, 13)
STATUS(clEnqueueCopyBufferToImage, 9)
STATUS(clEnqueueCopyImage, 9)
STATUS(clEnqueueCopyImageToBuffer, 9)
STATUS(clEnqueueFillBuffer, 9)
STATUS(clEnqueueFillImage, 8)
STATUS(clEnqueueMarker, 2)
STATUS(clEnqueueMarkerWithWaitList, 4)
STATUS(clEnqueueMigrateMemObjects, 7)
STATUS(clEnqueueNDRangeKernel, 9)
STATUS(clEnqueueNativeKernel, 10)
STATUS(clEnqueueReadBuffer, 9)
STATUS(clEnqueueReadBufferRect, 14)
STATUS(clEnqueueReadImage, 11)
STATUS(clEnqueueReleaseGLObjects, 6)
STATUS(clEnqueueSVMFree, 9)
STATUS(clEnqueueSVMMap, 8)
STATUS(clEnqueueSVMMemFill, 8)
STATUS(clEnqueueSVMMemcpy, 8)
STATUS(clEnqueueSVMMigrateMem, 8)
STATUS(clEnqueueSVMUnmap, 5)
STATUS(clEnqueueTask, 5)
STATUS(clEnqueueUnmapMemObject, 6)
STATUS(clEnqueueWaitForEvents, 3)
STATUS(clEnqueueWriteBuffer, 9)
STATUS(clEnqueueWriteBufferRect, 14)
STATUS(clEnqueueWriteImage, 11)
STATUS(clFinish, 1)
STATUS(clFlush, 1)
STATUS(clGetCommandQueueInfo, 5)
STATUS(clGetContextInfo, 5)
STATUS(clGetDeviceAndHostTimer, 3)
STATUS(clGetDeviceIDs, 5)
STATUS(clGetDeviceInfo, 5)
STATUS(clGetEventInfo, 5)
STATUS(clGetEventProfilingInfo, 5)
STATUS(clGetExtensionFunctionAddress, 1)
STATUS(clGetGLContextInfoKHR, 5)
STATUS(clGetGLObjectInfo, 3)
STATUS(clGetGLTextureInfo, 5)
STATUS(clGetHostTimer, 2)
STATUS(clGetImageInfo, 5)
STATUS(clGetKernelArgInfo, 6)
STATUS(clGetKernelInfo, 5)
STATUS(clGetKernelSubGroupInfo, 8)
STATUS(clGetKernelWorkGroupInfo, 6)
STATUS(clGetMemObjectInfo, 5)
STATUS(clGetPipeInfo, 5)
STATUS(clGetPlatformInfo, 5)
STATUS(clGetProgramBuildInfo, 6)
STATUS(clGetProgramInfo, 5)
STATUS(clGetSamplerInfo, 5)
STATUS(clGetSupportedImageFormats, 6)
STATUS(clReleaseCommandQueue, 1)
STATUS(clReleaseContext, 1)
STATUS(clReleaseDevice, 1)
STATUS(clReleaseEvent, 1)
STATUS(clReleaseKernel, 1)
STATUS(clReleaseMemObject, 1)
STATUS(clReleaseProgram, 1)
STATUS(clReleaseSampler, 1)
STATUS(clRetainCommandQueue, 1)
STATUS(clRetainContext, 1)
STATUS(clRetainDevice, 1)
STATUS(clRetainEvent, 1)
STATUS(clRetainKernel, 1)
STATUS(clRetainMemObject, 1)
STATUS(clRetainProgram, 1)
STATUS(clRetainSampler, 1)
STATUS(clSVMFree, 2)
STATUS(clSetDefaultDeviceCommandQueue, 3)
STATUS(clSetEventCallback, 4)
STATUS(clSetKernelArg, 4)
STATUS(clSetKernelArgSVMPointer, 3)
STATUS(clSetKernelExecInfo, 4)
STATUS(clSetMemObjectDestructorCallback, 3)
STATUS(clSetUserEventStatus, 2)
STATUS(clUnloadCompiler, 0)
STATUS(clWaitForEvents, 2)
