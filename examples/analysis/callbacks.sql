-- What src/bin/callbacks.rs prints, from the folder that `tsdl convert --to parquet` wrote. For DuckDB.
SELECT done.context_vtid, done.callback, began.time_ns, done.time_ns - began.time_ns AS duration_ns
FROM 'ros2_callback_end.parquet' AS done
ASOF JOIN 'ros2_callback_start.parquet' AS began
  ON done.context_vtid = began.context_vtid AND done.callback = began.callback AND done.time_ns >= began.time_ns
