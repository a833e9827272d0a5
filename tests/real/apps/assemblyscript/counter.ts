const amounts: i32[] = [];

export function add(amount: i32): i32 {
  amounts.push(amount);
  return amounts.reduce<i32>((sum, next) => sum + next, 0);
}

export function crash(): void {
  throw new Error("the counter is broken");
}
