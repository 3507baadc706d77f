__kernel void haversine(__global const double2 *places, __global double *kilometres, double2 home, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    double2 place = radians(places[i]), from = radians(home);
    double a = sin(0.5 * (place.x - from.x)), b = sin(0.5 * (place.y - from.y));
    kilometres[i] = 2.0 * 6371.0 * asin(sqrt(a * a + cos(from.x) * cos(place.x) * b * b));
}
