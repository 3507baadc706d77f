// Each work-item keeps the K largest of its column, by insertion.
#define K 8

__kernel void top_k(__global const float *scores, __global float *top, int rows)
{
    int column = get_global_id(0), columns = get_global_size(0);
    float best[K];
    for (int k = 0; k < K; k++)
        best[k] = -INFINITY;
    for (int row = 0; row < rows; row++) {
        float score = scores[row * columns + column];
        if (score <= best[K - 1])
            continue;
        int k = K - 1;
        for (; k > 0 && best[k - 1] < score; k--)
            best[k] = best[k - 1];
        best[k] = score;
    }
    for (int k = 0; k < K; k++)
        top[column * K + k] = best[k];
}
