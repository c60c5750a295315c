// Package render makes stimuli for research on gloss.
//
// A scene is a plain struct that renders to an [img.Frame]: a [Sheet] is shaded as Unity shades it,
// and an [Object] is path-traced. Its light is a [Lamp] or a [Probe], which may be made up
// ([Indoor], [Outdoor]) or photographed ([ReadProbe], [FetchProbes]).
//
// A [World] draws scenes at random, and [Set] renders as many as are wanted. An image depends only
// on the world, the seed and its number.
//
// The y axis points up, and angles are in degrees.
package render
