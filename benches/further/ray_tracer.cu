// A ray tracer with classes: mirrored spheres under a sky, with up to four bounces.
#include "bench.h"

#define ANYWHERE __host__ __device__

struct Vec {
    float x, y, z;
    ANYWHERE Vec operator+(const Vec &o) const { return {x + o.x, y + o.y, z + o.z}; }
    ANYWHERE Vec operator-(const Vec &o) const { return {x - o.x, y - o.y, z - o.z}; }
    ANYWHERE Vec operator*(float s) const { return {x * s, y * s, z * s}; }
    ANYWHERE float dot(const Vec &o) const { return x * o.x + y * o.y + z * o.z; }
    ANYWHERE Vec unit() const { return *this * (1.0f / sqrtf(dot(*this))); }
};

struct Ray {
    Vec origin, direction;
    ANYWHERE Vec at(float t) const { return origin + direction * t; }
};

class Sphere {
    Vec centre;
    float radius;

public:
    Sphere(Vec centre, float radius) : centre(centre), radius(radius) {}

    ANYWHERE bool hit(const Ray &ray, float &nearest, Vec &normal) const {
        Vec offset = ray.origin - centre;
        float b = offset.dot(ray.direction), discriminant = b * b - offset.dot(offset) + radius * radius;
        if (discriminant <= 0.0f) return false;
        float t = -b - sqrtf(discriminant);
        if (t < 0.01f || t >= nearest) return false;
        nearest = t;
        normal = (ray.at(t) - centre).unit();
        return true;
    }
};

ANYWHERE float trace(const Sphere *spheres, int count, int x, int y, int size) {
    Ray ray = {{0, 0, 0}, Vec{2.0f * x / size - 1, 2.0f * y / size - 1, 1.5f}.unit()};
    float strength = 1.0f;
    for (int bounce = 0; bounce < 4; bounce++) {
        float nearest = 1e30f;
        Vec normal = {0, 0, 0};
        bool is_hit = false;
        for (int i = 0; i < count; i++)
            if (spheres[i].hit(ray, nearest, normal)) is_hit = true;
        if (!is_hit) break;
        ray = {ray.at(nearest), ray.direction - normal * (2 * normal.dot(ray.direction))};
        strength *= 0.7f;
    }
    return strength * (0.5f + 0.5f * ray.direction.y);
}

__global__ void ray_tracer(const Sphere *spheres, int count, float *image, int size) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < size && y < size) image[y * size + x] = trace(spheres, count, x, y, size);
}

int main() {
    const int size = 640, count = 48;
    std::vector<float> u = uniform(4 * count);
    std::vector<Sphere> spheres;
    for (int i = 0; i < 4 * count; i += 4)
        spheres.push_back({{12 * u[i] - 6, 12 * u[i + 1] - 6, 4 * u[i + 2] + 8}, 0.5f * u[i + 3] + 0.5f});
    Sphere *d_spheres = upload(spheres);
    float *d_image = upload(std::vector<float>(size * size));
    dim3 block(16, 8), grid(size / 16, size / 8);
    float ms = best_ms([&] { ray_tracer<<<grid, block>>>(d_spheres, count, d_image, size); });

    // Rounding decides the rays that graze a sphere, so a few pixels may differ.
    std::vector<float> image = download(d_image, size * size);
    int different = 0;
    for (int i = 0; i < size * size; i += 7)
        different += !(fabsf(image[i] - trace(spheres.data(), count, i % size, i / size, size)) < 0.01f);
    expect_near(different, 0, size * size / 7 / 100, 0);
    printf("best_ms %.4f\n", ms);
}
