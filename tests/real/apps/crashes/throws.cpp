#include <stdexcept>

int main() { throw std::out_of_range("the counter is broken"); }
