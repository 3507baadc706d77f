__kernel void text_search(__global const uchar *text, int n, __constant uchar *pattern, int length,
                          __global uchar *matches)
{
    int i = get_global_id(0);
    if (i + length > n)
        return;
    for (int j = 0; j < length; j++)
        if (text[i + j] != pattern[j])
            return;
    matches[i] = 1;
}
