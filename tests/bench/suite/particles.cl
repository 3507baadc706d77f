typedef struct {
    float x, y, z;
    float vx, vy, vz;
} Particle;

typedef struct {
    float dt, gravity, bounce;
    int count;
} World;

__kernel void particles(__global Particle *all, World world)
{
    int i = get_global_id(0);
    if (i >= world.count)
        return;
    Particle p = all[i];
    p.vy -= world.gravity * world.dt;
    p.x += p.vx * world.dt;
    p.y += p.vy * world.dt;
    p.z += p.vz * world.dt;
    if (p.y < 0.0f) {
        p.y = -p.y;
        p.vy *= -world.bounce;
    }
    all[i] = p;
}
