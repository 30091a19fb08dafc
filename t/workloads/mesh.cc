// mesh MIB_PER_SECOND: holds 100 MiB in a std::map, then leaks until it is killed.
#include <chrono>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace solver
{
constexpr int MIB = 1 << 20;

class Mesh
{
	std::map<int, std::vector<double>> cells;

      public:
	void build()
	{
		for (int i = 0; i < 100 * MIB / 4096; i++)
			cells[i].assign(4096 / sizeof(double), 1.0);
	}
};

template <typename Entry> static void log_step(std::vector<Entry> &history)
{
	for (int i = 0; i < MIB / 2048; i++)
		history.emplace_back(2047, 'x');
}
} // namespace solver

int main(int argc, char **argv)
{
	long rate = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
	std::vector<std::string> history;
	solver::Mesh mesh;

	if (rate <= 0)
		return 2;
	mesh.build();
	for (;;) {
		solver::log_step(history);
		std::this_thread::sleep_for(std::chrono::microseconds(1000000 / rate));
	}
}
