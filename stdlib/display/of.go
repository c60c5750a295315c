package display

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"maps"
	"reflect"
	"sync"
)

// maxPixels keeps one image from swamping a notebook.
const maxPixels = 4096 * 4096

// Of returns the forms in which value is shown:
//
//   - a [Displayer], or a value of a type given to [Register], as it chooses;
//   - an [image.Image], of up to 4096 × 4096 pixels, as PNG;
//   - a gonum matrix as the top left corner of its grid;
//   - an error or a [fmt.Stringer] as its text;
//   - anything else much as fmt's %+v does, but with strings quoted and pointers followed.
//
// Long values are cut, and a value that contains itself is shown once. A method of value that
// panics gives an error.
func Of(value any) (content Content, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			content, err = Content{}, fmt.Errorf("showing a %T panicked: %w", value, cause)
		default:
			content, err = Content{}, fmt.Errorf("showing a %T panicked: %v", value, cause)
		}
	}()
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return Text(fmt.Sprintf("(%T)(nil)", value)), nil
	}
	if convert, ok := registered.Load(reflect.TypeOf(value)); ok {
		value = convert.(func(any) Displayer)(value)
	}
	switch value := value.(type) {
	case Displayer:
		return ofDisplayer(value)
	case image.Image:
		return ofImage(value)
	case matrix:
		return Text(formatMatrix(value)), nil
	default:
		return Text(format(value)), nil
	}
}

// registered maps a reflect.Type to a func(any) Displayer.
var registered sync.Map

// Register says how to show values of the concrete type T, for types of other modules, which
// cannot be given a Display method.
func Register[T any](convert func(T) Displayer) {
	registered.Store(reflect.TypeFor[T](), func(value any) Displayer { return convert(value.(T)) })
}

// Text returns content that shows as it is written, without quotes.
func Text(text string) Content {
	return Content{Data: map[string]any{"text/plain": text}}
}

// Markdown returns content that a notebook renders as Markdown.
func Markdown(source string) Content {
	return Content{Data: map[string]any{"text/plain": source, "text/markdown": source}}
}

// HTML returns content that a notebook renders as HTML. The markup is not escaped.
func HTML(markup string) Content {
	return Content{Data: map[string]any{"text/plain": markup, "text/html": markup}}
}

func ofDisplayer(displayer Displayer) (Content, error) {
	content, err := displayer.Display()
	if err != nil {
		return Content{}, err
	}
	if _, ok := content.Data["text/plain"].(string); !ok {
		data := make(map[string]any, len(content.Data)+1)
		maps.Copy(data, content.Data)
		data["text/plain"] = fmt.Sprintf("%T", displayer)
		content.Data = data
	}
	return content, nil
}

func ofImage(picture image.Image) (Content, error) {
	size := picture.Bounds().Size()
	content := Text(fmt.Sprintf("image, %d × %d pixels", size.X, size.Y))
	if picture.Bounds().Empty() {
		return content, nil
	}
	if size.X > maxPixels/size.Y {
		return Content{}, fmt.Errorf("an image of %d × %d pixels is too large to show; the limit is %d pixels", size.X, size.Y, maxPixels)
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		return Content{}, fmt.Errorf("showing an image: %w", err)
	}
	content.Data["image/png"] = base64.StdEncoding.EncodeToString(encoded.Bytes())
	return content, nil
}
