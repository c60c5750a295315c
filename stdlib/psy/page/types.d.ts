// What page.go tells the page, and what the page reports back.

declare const jsPsychModule: typeof import("jspsych");

interface Settings {
  task: "rating" | "yes/no" | "triangle" | "video" | "choice" | "order" | "match";
  title: string;
  question: string;
  instructions: string[] | null;
  consent: string;
  details: string[] | null;
  labels: string[];
  points: number;
  noObject: boolean;
  feedback: boolean;
  breakEvery: number;
  gap: number;
  duration: number;
  frameRate: number;
  size: { zoom: number; degrees: number; fit: boolean };
  dither: boolean;
}

interface Experiment {
  id: string;
  offline: boolean;
  settings: Settings;
  grey: number;
  frames: number;
  sizes: number[];
  examples: { clip: number; caption: string }[] | null;
  schedules: number[][][];
}

interface Calibration {
  /** In the screen's own pixels, so that zooming the page changes nothing. */
  pixelsPerMillimetre: number;
  distance: number;
}

interface Observer {
  key: string;
  schedule: number;
  details: string[];
}

interface Measures {
  rt: number;
  dropped: number;
  refresh: number;
  width: number;
  degrees: number;
  fits: boolean;
}

interface Answer extends Measures {
  step: number;
  shown: number[];
  answer: number[];
  time: number;
}

type TrialReport = Observer & Answer;

interface Frame {
  picture: ImageBitmap;
  levels?: Int32Array;
  fractions?: Int32Array;
}

interface Controls {
  element: HTMLElement;
  keys: Record<string, () => void>;
}
