package table

import (
	"bufio"
	varint "encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	parquetformat "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

func checkFooter(file io.ReaderAt, size int64) error {
	ending := packed.Numbers{Type: packed.Type{Kind: packed.Unsigned, Size: 4}, Bytes: make([]byte, 8)}
	if _, err := file.ReadAt(ending.Bytes, size-8); err != nil || string(ending.Bytes[4:]) != "PAR1" || int64(ending.Bits(0)) > size {
		return errors.New("this is not a Parquet file, or it is cut short or encrypted")
	}
	// Passing over it shows that each list is as long as it claims, before the library makes room for it.
	length := int64(ending.Bits(0))
	return decodeThrift(bufio.NewReader(io.NewSectionReader(file, size-8-length, length)), &struct{}{})
}

func decodeThrift(r io.Reader, wanted any) error {
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r)).Decode(wanted); err != nil {
		return fmt.Errorf("%w: %w", errParquetDamaged, err)
	}
	return nil
}

// pageSizes is the part of a page's header that says how much memory it needs.
type pageSizes struct {
	Unpacked   int32      `thrift:"2"`
	Packed     int32      `thrift:"3"`
	Data       valueCount `thrift:"5"`
	Dictionary valueCount `thrift:"7"`
	DataV2     struct {
		Values       int32 `thrift:"1"`
		Definitions  int32 `thrift:"5"` // bytes, which like the next are never compressed
		Repetitions  int32 `thrift:"6"`
		IsCompressed *bool `thrift:"7"`
	} `thrift:"8"`
}

type valueCount struct {
	Values int32 `thrift:"1"`
}

// checkPages charges for the sizes that a column's pages claim, before the library allocates them.
func checkPages(stored io.ReaderAt, file *parquet.File, column int, budget *packed.Budget) error {
	for _, group := range file.Metadata().RowGroups {
		chunk := &group.Columns[column].MetaData
		start := chunk.DataPageOffset
		if chunk.DictionaryPageOffset != 0 {
			start = chunk.DictionaryPageOffset
		}
		for end := min(file.Size(), start+chunk.TotalCompressedSize); start < end; {
			section := io.NewSectionReader(stored, start, end-start)
			buffered := bufio.NewReaderSize(section, 256)
			var h pageSizes
			if err := decodeThrift(buffered, &h); err != nil {
				return err
			}
			read, _ := section.Seek(0, io.SeekCurrent) // this cannot fail
			if start += read - int64(buffered.Buffered()) + int64(h.Packed); h.Packed < 0 || start > end {
				return errParquetDamaged
			}
			values := max(h.Data.Values, h.Dictionary.Values, h.DataV2.Values)
			if _, err := budget.Spend(1, int(h.Unpacked)+4*int(values)); err != nil {
				return err
			}
			levels := int64(h.DataV2.Definitions) + int64(h.DataV2.Repetitions)
			if length := int64(h.Packed) - levels; levels < 0 || length < 0 || levels > int64(h.Unpacked) {
				return errParquetDamaged
			} else if compressed := h.DataV2.IsCompressed; length > 0 && (compressed == nil || *compressed) &&
				!unpacksTo(int64(h.Unpacked)-levels, chunk.Codec, io.NewSectionReader(stored, start-length, length)) {
				return errParquetDamaged
			}
		}
	}
	return nil
}

// unpacksTo reports whether a page has the size that it claims. The library would go on growing its
// buffer, for a damaged LZ4 page until no memory is left.
func unpacksTo(size int64, codec parquetformat.CompressionCodec, page *io.SectionReader) bool {
	var stream io.Reader
	var err error
	switch codec {
	case parquetformat.Snappy:
		claimed, err := varint.ReadUvarint(bufio.NewReaderSize(page, 16))
		return err == nil && claimed == uint64(size)
	case parquetformat.Lz4Raw:
		block, _ := io.ReadAll(page) // one that is cut short fails below
		length, err := lz4.UncompressBlock(block, make([]byte, size))
		return err == nil && int64(length) == size
	case parquetformat.Gzip:
		stream, err = gzip.NewReader(page)
	case parquetformat.Brotli:
		stream = brotli.NewReader(page)
	case parquetformat.Zstd:
		stream, err = zstd.NewReader(page, zstd.WithDecoderConcurrency(1)) // which starts no goroutine
	default:
		return true
	}
	if err != nil {
		return false
	}
	length, err := io.CopyN(io.Discard, stream, size+1)
	return length == size && errors.Is(err, io.EOF)
}
