export const load = () => import("./counter.js");
