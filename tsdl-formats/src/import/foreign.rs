//! The formats that people take for logs and that are not read here, each with the command that makes it readable.

/// The offset of `ustar` in a tar archive.
const TAR_MAGIC_OFFSET: usize = 257;

/// A format that is not read.
pub(crate) struct Foreign {
    /// What a file of it is, as in "this is a zip archive".
    pub format: &'static str,
    /// What to do, where `FILE` stands for the file's name.
    pub help: &'static str,
    has_start: fn(&[u8]) -> bool,
}

const FORMATS: &[Foreign] = &[
    Foreign {
        format: "a tar archive",
        help: "unpack it with `tar -xf FILE`, and give the folder or the log that comes out",
        has_start: |start| {
            start
                .get(TAR_MAGIC_OFFSET..)
                .is_some_and(|rest| rest.starts_with(b"ustar\0") || rest.starts_with(b"ustar  \0"))
        },
    },
    Foreign {
        format: "a zip archive",
        help: "unpack it with `unzip FILE`, and give the folder or the log that comes out",
        has_start: |start| start.starts_with(b"PK\x03\x04"),
    },
    Foreign {
        format: "a 7z archive",
        help: "unpack it with `7z x FILE`, and give the folder or the log that comes out",
        has_start: |start| start.starts_with(b"7z\xbc\xaf\x27\x1c"),
    },
    Foreign {
        format: "compressed with xz",
        help: "unpack it with `xz -dk FILE` or, if it is a tar archive, with `tar -xf FILE`",
        has_start: |start| start.starts_with(b"\xfd7zXZ\0"),
    },
    Foreign {
        format: "compressed with bzip2",
        help: "unpack it with `bzip2 -dk FILE` or, if it is a tar archive, with `tar -xf FILE`",
        has_start: |start| matches!(start, [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..]),
    },
    Foreign {
        format: "compressed with LZ4",
        help: "unpack it with `lz4 -d FILE`",
        has_start: |start| start.starts_with(b"\x04\x22\x4d\x18"),
    },
    Foreign {
        format: "trace-cmd's binary format, trace.dat",
        help: "convert it with `trace-cmd report -t -i FILE > trace.txt`, and give that text",
        has_start: |start| start.starts_with(b"\x17\x08\x44tracing"),
    },
    Foreign {
        format: "perf's binary format, perf.data",
        help: "convert it with `perf data convert --to-ctf FOLDER -i FILE`, and give that folder",
        has_start: |start| start.starts_with(b"PERFILE2") || start.starts_with(b"2ELIFREP"),
    },
    Foreign {
        format: "VPP's binary event log, elog",
        help: "convert it with `c2cpel --input-file FILE --output-file log.cpel`, and give that log",
        // Older versions put the magic's length before it.
        has_start: |start| start.starts_with(b"elog v0") || start.starts_with(b"\x0felog v0"),
    },
    Foreign {
        format: "text that `perf script` has printed",
        help: "convert the recording itself with `perf data convert --to-ctf FOLDER -i perf.data`, and give that folder",
        has_start: is_perf_script,
    },
];

/// The format of the file that has this `start`, if it is one of those.
pub(crate) fn recognise(start: &[u8]) -> Option<&'static Foreign> {
    FORMATS.iter().find(|format| (format.has_start)(start))
}

/// Whether the first line that is no comment is `COMM PID [CPU] TIME: ...`. ftrace has a dash before the PID.
fn is_perf_script(start: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(start);
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    let Some(line) = lines.find(|line| !line.is_empty() && !line.starts_with('#')) else {
        return false;
    };
    let is_numbers = |word: &str, separator: char| {
        word.split(separator)
            .all(|number| number == "-1" || number.parse::<u64>().is_ok())
    };
    let is_time = |word: &&str| {
        word.strip_suffix(':')
            .is_some_and(|time| time.contains('.') && is_numbers(time, '.'))
    };
    let is_cpu = |word: &&str| word.starts_with('[') && word.ends_with(']');
    let words: Vec<_> = line.split_ascii_whitespace().collect();
    let Some(time_index) = words.iter().position(is_time) else {
        return false;
    };
    let before_time = &words[..time_index];
    let pid = before_time.iter().skip(1).rfind(|word| !is_cpu(word));
    pid.is_some_and(|pid| is_numbers(pid, '/'))
}
