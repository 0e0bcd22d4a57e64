// OpenCL twin of ray_tracer.cu. Its vectors are structs, since OpenCL's own would take up SIMD lanes.
typedef struct { float x, y, z; } Vec;
typedef struct { Vec centre; float radius; } Sphere;

Vec plus(Vec a, Vec b) { return (Vec){a.x + b.x, a.y + b.y, a.z + b.z}; }
Vec minus(Vec a, Vec b) { return (Vec){a.x - b.x, a.y - b.y, a.z - b.z}; }
Vec times(Vec a, float s) { return (Vec){a.x * s, a.y * s, a.z * s}; }
float inner(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
Vec unit(Vec a) { return times(a, 1.0f / sqrt(inner(a, a))); }

bool hit(Sphere sphere, Vec origin, Vec direction, float *nearest, Vec *normal) {
    Vec offset = minus(origin, sphere.centre);
    float b = inner(offset, direction);
    float discriminant = b * b - inner(offset, offset) + sphere.radius * sphere.radius;
    if (discriminant <= 0.0f) return false;
    float t = -b - sqrt(discriminant);
    if (t < 0.01f || t >= *nearest) return false;
    *nearest = t;
    *normal = unit(minus(plus(origin, times(direction, t)), sphere.centre));
    return true;
}

__kernel void ray_tracer(__global const Sphere *spheres, int count, __global float *image, int size) {
    long x = get_global_id(0), y = get_global_id(1);
    if (x >= size || y >= size) return;
    Vec origin = {0, 0, 0}, direction = unit((Vec){2.0f * (int)x / size - 1, 2.0f * (int)y / size - 1, 1.5f});
    float strength = 1.0f;
    for (int bounce = 0; bounce < 4; bounce++) {
        float nearest = 1e30f;
        Vec normal = {0, 0, 0};
        bool is_hit = false;
        for (int i = 0; i < count; i++)
            if (hit(spheres[i], origin, direction, &nearest, &normal)) is_hit = true;
        if (!is_hit) break;
        origin = plus(origin, times(direction, nearest));
        direction = minus(direction, times(normal, 2 * inner(normal, direction)));
        strength *= 0.7f;
    }
    image[y * size + x] = strength * (0.5f + 0.5f * direction.y);
}
