__kernel void ray_spheres(__global const float4 *spheres, int count, __global float *shade)
{
    int x = get_global_id(0), y = get_global_id(1), size = get_global_size(0);
    float3 eye = (float3)(5.0f, 5.0f, -8.0f);
    float3 ray = normalize((float3)((float)x / size - 0.5f, (float)y / size - 0.5f, 1.0f));
    float nearest = INFINITY;
    int hit = -1;
    for (int i = 0; i < count; i++) {
        float3 to_centre = spheres[i].xyz - eye;
        float radius = 0.1f * spheres[i].w, along = dot(to_centre, ray);
        float inside = radius * radius - (dot(to_centre, to_centre) - along * along);
        if (inside < 0.0f)
            continue;
        float t = along - sqrt(inside);
        if (t > 0.0f && t < nearest) {
            nearest = t;
            hit = i;
        }
    }
    float light = 0.1f;
    if (hit >= 0) {
        float3 normal = normalize(eye + nearest * ray - spheres[hit].xyz);
        light += fmax(dot(normal, (float3)(0.48f, 0.6f, -0.64f)), 0.0f);
    }
    shade[y * size + x] = light;
}
