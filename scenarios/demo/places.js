// Where "Next place" goes. A place with a seed is that seed's Julia set; the others
// are in the Mandelbrot set. `span` is the width of the view in the complex plane.

export const PLACES = [
  // Centred on a fixed point of the formula, so zooming in keeps finding the spiral.
  { name: "The Whirlpool", x: -0.527503118643535, y: 0.075912178352288, span: 0.62,
    seed: [-0.8, 0.156], palette: 0, cycles: 0.36, phase: 0.56 },
  { name: "Twin Galaxies", x: 0, y: 0, span: 2.9,
    seed: [-0.8, 0.156], palette: 1, cycles: 0.26, phase: 0.14 },
  { name: "Seahorse Tail", x: -0.77568377, y: 0.13646737, span: 0.003,
    palette: 2, cycles: 0.5, phase: 0.4 },
  { name: "Fern Garden", x: 0, y: 0, span: 1.5,
    seed: [-0.4, 0.6], palette: 3, cycles: 0.3, phase: 0.8 },
  { name: "The Whole Set", x: -0.7, y: 0, span: 3.8,
    palette: 0, cycles: 0.42, phase: 0.68 },
];
