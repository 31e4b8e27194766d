<abi-corpus version='2.1'>
  <elf-function-symbols>
    <elf-symbol name='dp_abs' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_adaptive_avg_pool2d' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_add' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_all_reduce' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_argmax' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_attention' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_avg_pool2d' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_backward' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_batch_norm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_batch_norm_using' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_begin_recomputed_block' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_binary_cross_entropy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_broadcast' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_callback_error' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_can_access_peer' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_cast' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_check_devices' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_check_gradients' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_checkpoint_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_checkpoint_load' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_checkpoint_metadata' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_checkpoint_open' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_checkpoint_read' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_checkpoint_save' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_checkpoint_shape' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_checkpoint_tensor_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_checkpoint_tensor_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_clamp' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_client_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_client_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_client_forward' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_cluster_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_cluster_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_cluster_process_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_cluster_rank' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_concat' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_constant' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_conv1d' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_conv1d_using' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_conv2d' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_conv2d_using' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_conv_transpose2d' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_conv_transpose2d_using' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_cos' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_cross_entropy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_divide' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_dropout' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_dtype_size' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_embedding' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_embedding_using' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_end_recomputed_block' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_equal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_evaluate' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_exp' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_expand' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_find_parameter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_flatten' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_forward' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_gather' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_gelu' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_gelu_tanh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_checkpoint_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_client_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_client_input_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_client_output_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_device_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_device_usage' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_evaluation' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_gradient' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_input_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_loader_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_metrics' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_onnx_input_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_output_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_parallel_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_parameter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_parameter_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_plan_text' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_pool_stats' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_replica_gradient' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_replica_parameter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_split' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_step_metric' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_get_system_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_greater' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_greater_equal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_group_norm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_gru' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_gru_using' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_hard_swish' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_huber_loss' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_input' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_input_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_input_with' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_instance_norm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_integer_constant' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_kl_divergence' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_l1_loss' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_l2_normalize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_last_error' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_layer_norm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_layer_norm_using' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_leaky_relu' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_length_times' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_less' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_less_equal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_linear' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_linear_using' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_linear_with' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_loader_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_loader_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_loader_next' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_loader_seek' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_log' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_log_softmax' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_lstm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_lstm_using' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_matmul' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_max_pool2d' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_maximum' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_metric' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_minimum' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_module_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_module_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_module_status' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_module_version' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_mpi_cluster_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_multiply' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_negate' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_not_equal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_nth_output' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_onnx_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_onnx_import' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_onnx_input_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_onnx_open' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_onnx_output_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_onnx_save' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_add_output' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_device' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_device_index' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_first_row' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_input' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_input_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_input_dtype' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_input_gradient' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_input_shape' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_output' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_output_gradient' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_output_shape' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_reserve_saved' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_reserve_scratch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_rows' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_saved' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_scratch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_settings' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_stream' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_total_rows' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_training' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_op_user' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_optimizer_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_optimizer_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_optimizer_step' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_optimizer_take_over' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_output' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_output_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_pad' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_parallel_apply' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_parallel_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_parallel_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_parameter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_parameter_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_permute' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_pool_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_pool_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_pool_device_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_pool_follow' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_pool_forward' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_pool_hold' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_pool_refresh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_pool_submit' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_positions' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_power' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_reduce_max' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_reduce_mean' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_reduce_min' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_reduce_sum' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_relu' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_replicate' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_request_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_request_wait' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_rescue_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_rescue_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_rescue_devices' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_reset_evaluation' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_reset_mean_loss' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_reset_pool_stats' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_reshape' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_resolve_devices' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_reuse_norm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_rms_norm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_rotary' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_row_numbers' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_scalar' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_scatter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_select' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_server_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_server_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_set_frozen' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_set_gradient' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_set_learning_rate' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_set_learning_rate_scale' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_set_mode' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_set_parameter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_set_stage' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_set_weight_decay' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_shape_elements' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_sigmoid' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_silu' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_sin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_slice' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_softmax' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_softplus' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_split' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_sqrt' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_status_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_stop_gradient' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_subtract' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_swiglu' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_synchronize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_take_along' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tanh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_target' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_adopt' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_adopt_managed' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_bytes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_copy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_create_pinned' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_data' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_device' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_dtype' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_read' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_reshape' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_shape' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_slice' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_wrap' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_tensor_write' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_trace_save' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_trace_start' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_train_step' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_trainer_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_trainer_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_trainer_flush' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_transpose' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_upsample' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_use_average' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_use_operation' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_value_shape' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_variable_length' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_verify_peer_copy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_version' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_where' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_whole_batch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_worker_device' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_worker_index' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_worker_parameter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_worker_stream' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dp_zero_gradients' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <elf-variable-symbols>
    <elf-symbol name='type_dp_attention_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_batch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_batch_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_check_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_checkpoint' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_checkpoint_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_client' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_client_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_client_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_cluster' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_cluster_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_collective' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_conv1d_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_conv2d_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_conv_transpose2d_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_cross_entropy_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_device' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_device_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_device_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_device_list' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_device_usage' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_dtype' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_embedding_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_entry_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_group_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_initializer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_input_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_instance_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_layer_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_linear_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_load_flag' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_load_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_load_report' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_loader' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_loader_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_loader_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_loss_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_metadata' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_metrics' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_module' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_module_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_onnx' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_onnx_import_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_onnx_save_flag' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_onnx_save_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_op' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_op_callback' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_op_flag' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_operation' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_operation_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_optimizer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_optimizer_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_optimizer_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_pad_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_pad_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_parallel' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_parallel_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_parallel_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_parameter_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_parameter_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_pool' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_pool2d_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_pool_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_pool_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_precision' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_recurrent_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_recurrent_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_reduced_dimensions' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_release_function' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_rename' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_reply' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_request' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_request_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_rescue' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_residence' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_rms_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_rotary_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_route' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_save_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_server' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_server_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_split_rule' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_status' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_system_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_tensor' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_trace_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_trainer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_trainer_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_upsample_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_upsample_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_value' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_worker' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_dp_worker_function' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='interface.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12288' id='03a4ed2c'>
      <subrange length='1536' type-id='f0981eeb' id='3ec7c3c4'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='128' id='ac1fa8c0'>
      <subrange length='16' type-id='f0981eeb' id='848d0938'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='192' id='6653bb13'>
      <subrange length='24' type-id='f0981eeb' id='fdd3342b'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2048' id='d1617432'>
      <subrange length='256' type-id='f0981eeb' id='36e5b9fa'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='384' id='36d7f119'>
      <subrange length='48' type-id='f0981eeb' id='8f6d2a81'/>
    </array-type-def>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <array-type-def dimensions='1' type-id='a0eb0f08' size-in-bits='128' id='a60463d4'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a0eb0f08' size-in-bits='4096' id='d90ef4d2'>
      <subrange length='64' type-id='f0981eeb' id='b10be967'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='033808f3' size-in-bits='4096' id='977aaf46'>
      <subrange length='64' type-id='f0981eeb' id='b10be967'/>
    </array-type-def>
    <enum-decl name='dp_collective' id='a3542b21'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_COLLECTIVE_AUTO' value='0'/>
      <enumerator name='DP_COLLECTIVE_NCCL' value='1'/>
      <enumerator name='DP_COLLECTIVE_COPIES' value='2'/>
      <enumerator name='DP_COLLECTIVE_NONE' value='3'/>
      <enumerator name='DP_COLLECTIVE_CLUSTER' value='4'/>
    </enum-decl>
    <enum-decl name='dp_device_kind' id='8e662f42'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_DEVICE_CPU' value='0'/>
      <enumerator name='DP_DEVICE_CUDA' value='1'/>
    </enum-decl>
    <enum-decl name='dp_dtype' id='bf8c1637'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_F32' value='1'/>
      <enumerator name='DP_BF16' value='2'/>
      <enumerator name='DP_I32' value='3'/>
      <enumerator name='DP_I64' value='4'/>
      <enumerator name='DP_U8' value='5'/>
    </enum-decl>
    <enum-decl name='dp_initializer' id='7101f43f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_INITIALIZER_CONSTANT' value='0'/>
      <enumerator name='DP_INITIALIZER_UNIFORM' value='1'/>
      <enumerator name='DP_INITIALIZER_NORMAL' value='2'/>
    </enum-decl>
    <enum-decl name='dp_load_flag' id='9c7b3478'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_LOAD_ALLOW_MISSING' value='1'/>
      <enumerator name='DP_LOAD_ALLOW_EXTRA' value='2'/>
      <enumerator name='DP_LOAD_ALLOW_MISSHAPEN' value='4'/>
    </enum-decl>
    <enum-decl name='dp_loss_kind' id='dd784411'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_LOSS_CROSS_ENTROPY' value='0'/>
      <enumerator name='DP_LOSS_MEAN_SQUARED_ERROR' value='1'/>
      <enumerator name='DP_LOSS_BINARY_CROSS_ENTROPY' value='2'/>
    </enum-decl>
    <enum-decl name='dp_mode' id='2bc1114e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_MODE_TRAIN' value='0'/>
      <enumerator name='DP_MODE_EVAL' value='1'/>
      <enumerator name='DP_MODE_EVAL_WITH_GRADIENTS' value='2'/>
    </enum-decl>
    <enum-decl name='dp_onnx_save_flag' id='aae14a01'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_ONNX_SAVE_ALLOW_MISSING' value='1'/>
    </enum-decl>
    <enum-decl name='dp_op_flag' id='23b7379d'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_OP_CPU' value='1'/>
      <enumerator name='DP_OP_CUDA' value='2'/>
      <enumerator name='DP_OP_CAPTURABLE' value='4'/>
      <enumerator name='DP_OP_BACKWARD_IGNORES_INPUTS' value='8'/>
      <enumerator name='DP_OP_BACKWARD_IGNORES_OUTPUTS' value='16'/>
    </enum-decl>
    <enum-decl name='dp_optimizer_kind' id='896dc793'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_OPTIMIZER_ADAMW' value='0'/>
      <enumerator name='DP_OPTIMIZER_SGD' value='1'/>
    </enum-decl>
    <enum-decl name='dp_pad_mode' id='218fb714'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_PAD_CONSTANT' value='0'/>
      <enumerator name='DP_PAD_REFLECT' value='1'/>
      <enumerator name='DP_PAD_REPLICATE' value='2'/>
    </enum-decl>
    <enum-decl name='dp_parameter_kind' id='2f61f9cf'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_PARAMETER_WEIGHT' value='0'/>
      <enumerator name='DP_PARAMETER_BUFFER' value='1'/>
      <enumerator name='DP_PARAMETER_COUNTER' value='2'/>
    </enum-decl>
    <enum-decl name='dp_precision' id='18e008e3'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_PRECISION_FP32' value='0'/>
      <enumerator name='DP_PRECISION_TF32' value='1'/>
      <enumerator name='DP_PRECISION_BF16' value='2'/>
    </enum-decl>
    <enum-decl name='dp_reduced_dimensions' id='eab57277'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_DROP_DIMENSIONS' value='0'/>
      <enumerator name='DP_KEEP_DIMENSIONS' value='1'/>
    </enum-decl>
    <enum-decl name='dp_residence' id='c567619f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_RESIDENCE_HOST' value='0'/>
      <enumerator name='DP_RESIDENCE_DEVICE' value='1'/>
      <enumerator name='DP_RESIDENCE_DEVICE_IF_FITS' value='2'/>
    </enum-decl>
    <enum-decl name='dp_route' id='64b663c2'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_ROUTE_LEAST_BUSY' value='0'/>
      <enumerator name='DP_ROUTE_ROUND_ROBIN' value='1'/>
      <enumerator name='DP_ROUTE_NAMED' value='2'/>
    </enum-decl>
    <enum-decl name='dp_split_rule' id='e3e1cae6'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_SPLIT_BALANCED' value='0'/>
      <enumerator name='DP_SPLIT_PYTORCH' value='1'/>
    </enum-decl>
    <enum-decl name='dp_status' id='8151e453'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_OK' value='0'/>
      <enumerator name='DP_ERROR_ARGUMENT' value='1'/>
      <enumerator name='DP_ERROR_STATE' value='2'/>
      <enumerator name='DP_ERROR_OUT_OF_MEMORY' value='3'/>
      <enumerator name='DP_ERROR_NO_DEVICE' value='4'/>
      <enumerator name='DP_ERROR_UNSUPPORTED' value='5'/>
      <enumerator name='DP_ERROR_CALLBACK' value='6'/>
      <enumerator name='DP_ERROR_DEVICE' value='7'/>
      <enumerator name='DP_ERROR_COLLECTIVE' value='8'/>
      <enumerator name='DP_ERROR_TIMEOUT' value='9'/>
      <enumerator name='DP_ERROR_FORKED' value='10'/>
      <enumerator name='DP_ERROR_QUEUE_FULL' value='11'/>
      <enumerator name='DP_ERROR_EXPIRED' value='12'/>
      <enumerator name='DP_ERROR_CONNECTION' value='13'/>
      <enumerator name='DP_ERROR_FILE' value='14'/>
      <enumerator name='DP_ERROR_FORMAT' value='15'/>
      <enumerator name='DP_ERROR_MISMATCH' value='16'/>
    </enum-decl>
    <enum-decl name='dp_upsample_mode' id='7e39753c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DP_UPSAMPLE_NEAREST' value='0'/>
      <enumerator name='DP_UPSAMPLE_BILINEAR' value='1'/>
    </enum-decl>
    <type-decl name='float' size-in-bits='32' id='a6c45d85'/>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='128' id='eded4775'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='512' id='e9d3a943'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='dp_attention_options' size-in-bits='384' is-struct='yes' visibility='default' id='edc6f205'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dropout' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='causal' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='key_lengths' type-id='fbfc39ca' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='mask' type-id='fbfc39ca' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_batch' size-in-bits='448' is-struct='yes' visibility='default' id='6b39e2e6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='tensors' type-id='f5a99de6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='indices' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='total_rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='epoch' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='ends_epoch' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_batch_norm_options' size-in-bits='256' is-struct='yes' visibility='default' id='ffd90774'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='momentum' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='no_affine' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_check_options' size-in-bits='448' is-struct='yes' visibility='default' id='599f1f8b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='devices' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='tolerance' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='step' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='probes' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='training' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='loss' type-id='2606b18b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='targets' type-id='f5a99de6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_checkpoint_info' size-in-bits='192' is-struct='yes' visibility='default' id='ac658e41'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='version' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='has_optimizer' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='has_loader' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_client_info' size-in-bits='192' is-struct='yes' visibility='default' id='9a91014a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='input_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='output_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='device_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='max_batch_rows' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_client_options' size-in-bits='128' is-struct='yes' visibility='default' id='01eb0ddc'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='timeout_ms' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_cluster_options' size-in-bits='384' is-struct='yes' visibility='default' id='30a19481'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rank' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='process_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='all_gather' type-id='68ef0543' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='all_reduce' type-id='6d9de4dc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='release' type-id='1ed1e4cd' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_conv1d_options' size-in-bits='384' is-struct='yes' visibility='default' id='149e2000'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='padding' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dilation' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='no_bias' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_conv2d_options' size-in-bits='576' is-struct='yes' visibility='default' id='ec9cb0af'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stride' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='padding' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='dilation' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='no_bias' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_conv_transpose2d_options' size-in-bits='704' is-struct='yes' visibility='default' id='790c8eb7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stride' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='padding' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='output_padding' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='dilation' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='no_bias' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_cross_entropy_options' size-in-bits='320' is-struct='yes' visibility='default' id='ac4e6371'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='label_smoothing' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ignored_label' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='has_ignored_label' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='classes_second' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_device' size-in-bits='64' is-struct='yes' visibility='default' id='8976cd6c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='index' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_device_info' size-in-bits='4992' is-struct='yes' visibility='default' id='6da46971'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='memory_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='capability' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='processors' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='label' type-id='ac1fa8c0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='name' type-id='d1617432' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='uuid' type-id='36d7f119' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2752'>
        <var-decl name='pci_address' type-id='6653bb13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2944'>
        <var-decl name='unusable' type-id='d1617432' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_device_list' size-in-bits='8256' is-struct='yes' visibility='default' id='c464e215'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='devices' type-id='977aaf46' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4160'>
        <var-decl name='shares' type-id='d90ef4d2' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_device_usage' size-in-bits='512' is-struct='yes' visibility='default' id='c4cf45dc'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='033808f3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='rows' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='weight_bytes_copied' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='gradient_bytes_reduced' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='graph_launches' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='memory_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='peak_memory_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_embedding_options' size-in-bits='192' is-struct='yes' visibility='default' id='7b2ade16'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='padding_index' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='has_padding_index' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_entry_info' size-in-bits='832' is-struct='yes' visibility='default' id='c6013593'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shape' type-id='57613f26' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='dtype' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='736'>
        <var-decl name='kind' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='frozen' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='800'>
        <var-decl name='stage' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_group_norm_options' size-in-bits='192' is-struct='yes' visibility='default' id='8c36d1f5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='no_affine' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_input_options' size-in-bits='128' is-struct='yes' visibility='default' id='45401217'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='shared' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='gradient' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_instance_norm_options' size-in-bits='192' is-struct='yes' visibility='default' id='2cf2286d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='affine' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_layer_norm_options' size-in-bits='256' is-struct='yes' visibility='default' id='d1f4ba4f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dimensions' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='no_affine' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='no_bias' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_linear_options' size-in-bits='128' is-struct='yes' visibility='default' id='07f08f42'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='no_bias' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_load_options' size-in-bits='768' is-struct='yes' visibility='default' id='da06dc83'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='optimizer' type-id='49bf5199' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='loader' type-id='ebe0ab75' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='allow' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='report' type-id='346c3c81' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='skip' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='skips' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='skip_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='renames' type-id='5d304ceb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='rename_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='transposes' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='transpose_count' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_load_report' size-in-bits='12608' is-struct='yes' visibility='default' id='c57d5e29'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='loaded' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='missing' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='extra' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='misshapen' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='names' type-id='03a4ed2c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_loader_info' size-in-bits='384' is-struct='yes' visibility='default' id='7577c00e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='batches' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='epoch' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='row' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='device' type-id='033808f3' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_loader_options' size-in-bits='384' is-struct='yes' visibility='default' id='dcadbd40'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='batch_rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='in_order' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='drop_last' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='part' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='part_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='residence' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_metadata' size-in-bits='128' is-struct='yes' visibility='default' id='ac77717f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='key' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_metrics' size-in-bits='512' is-struct='yes' visibility='default' id='2cb22277'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='loss' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='mean_loss' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='gradient_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='updates' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='skipped_updates' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='last_skipped' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='gathered_steps' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_module_options' size-in-bits='128' is-struct='yes' visibility='default' id='77e5391f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_onnx_import_options' size-in-bits='384' is-struct='yes' visibility='default' id='ad50afd2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='inputs' type-id='f232c250' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='input_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='outputs' type-id='2529fc83' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='output_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='longest' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_onnx_save_options' size-in-bits='128' is-struct='yes' visibility='default' id='14b10bfa'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='allow' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_operation' size-in-bits='448' is-struct='yes' visibility='default' id='f5b1b90f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='describe' type-id='6f5190b8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='prepare' type-id='6f5190b8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='forward' type-id='6f5190b8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='backward' type-id='6f5190b8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_operation_options' size-in-bits='320' is-struct='yes' visibility='default' id='e12a1b4e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='settings' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='settings_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_optimizer_options' size-in-bits='960' is-struct='yes' visibility='default' id='b2b8dd84'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='skip_nonfinite' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='learning_rate' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='weight_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='clip_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='beta1' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='beta2' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='momentum' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='dampening' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='nesterov' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='average_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='average_buffers' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='sharded' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='bf16_weights' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_pad_options' size-in-bits='192' is-struct='yes' visibility='default' id='07df6522'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='mode' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='value' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_parallel_info' size-in-bits='2304' is-struct='yes' visibility='default' id='395c1d7e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='replica_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='collective' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='failure' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='plans_built' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='notice' type-id='d1617432' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_parallel_options' size-in-bits='896' is-struct='yes' visibility='default' id='159d6c70'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='devices' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='output_device' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='precision' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='collective' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='split' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='eager' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='cpu_threads' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='plan_cache' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='bucket_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='timeout_ms' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='setup_timeout_ms' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='cluster' type-id='7307301a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='no_fusion' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='allow_nvls' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='bf16_gradients' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='local_batch_norm' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_parameter_options' size-in-bits='192' is-struct='yes' visibility='default' id='bab23718'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='initializer' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='kind' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_pool2d_options' size-in-bits='448' is-struct='yes' visibility='default' id='3ae9e417'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stride' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='padding' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='ceil_mode' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='exclude_padding' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_pool_options' size-in-bits='512' is-struct='yes' visibility='default' id='d1322ae5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='devices' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='precision' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='cpu_threads' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='max_batch_rows' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='queue_depth' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='timeout_ms' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='setup_timeout_ms' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='awake_us' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='averaged' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_pool_stats' size-in-bits='1024' is-struct='yes' visibility='default' id='d8d03d2c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='033808f3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='served' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='rows' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='batches' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='refused' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='expired' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='failed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='cancelled' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='weight_loads' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='waiting' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='672'>
        <var-decl name='failure' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='p50_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='p90_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='p99_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='max_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='plans_built' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_recurrent_options' size-in-bits='512' is-struct='yes' visibility='default' id='cbde9285'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='layers' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dropout' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bidirectional' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='no_bias' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reuse' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='lengths' type-id='fbfc39ca' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='initial' type-id='de90d503' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_recurrent_state' size-in-bits='128' is-struct='yes' visibility='default' id='dcd625d6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='hidden' type-id='fbfc39ca' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cell' type-id='fbfc39ca' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_rename' size-in-bits='128' is-struct='yes' visibility='default' id='9a0649e4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='parameter' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='tensor' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_reply' size-in-bits='192' is-struct='yes' visibility='default' id='090a97c6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='version' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='device_index' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='batch_rows' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_request_options' size-in-bits='192' is-struct='yes' visibility='default' id='bd1e3c86'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='route' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='device_index' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='timeout_us' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_rms_norm_options' size-in-bits='256' is-struct='yes' visibility='default' id='e27ff6ea'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dimensions' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='no_affine' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_rotary_options' size-in-bits='448' is-struct='yes' visibility='default' id='e00d1cee'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='base' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='frequencies' type-id='bc47ccdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='frequency_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='interleaved' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='heads' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='positions' type-id='fbfc39ca' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_save_options' size-in-bits='576' is-struct='yes' visibility='default' id='b5d7ce76'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='optimizer' type-id='49bf5199' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='loader' type-id='ebe0ab75' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='metadata' type-id='9c54276e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='metadata_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='renames' type-id='5d304ceb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='rename_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='transposes' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='transpose_count' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_server_options' size-in-bits='192' is-struct='yes' visibility='default' id='0ba43a38'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='max_clients' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='stall_ms' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_shape' size-in-bits='576' is-struct='yes' visibility='default' id='96f765d7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='rank' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dims' type-id='e9d3a943' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_system_info' size-in-bits='2240' is-struct='yes' visibility='default' id='667918e8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='gpu_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='driver_version' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cuda_version' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='nccl_version' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='no_gpu_reason' type-id='d1617432' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_trace_options' size-in-bits='128' is-struct='yes' visibility='default' id='533e7d36'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='spans' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_trainer_options' size-in-bits='832' is-struct='yes' visibility='default' id='0b5a12ce'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='loss' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='accumulate' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='output' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='class_weights' type-id='bc47ccdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='class_weight_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='ignored_label' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='has_ignored_label' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='keep_gradients' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='custom_loss' type-id='88b37094' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='custom_loss_user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='custom_loss_target_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='metric' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='classes_second' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='micro_batches' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_upsample_options' size-in-bits='384' is-struct='yes' visibility='default' id='ff36cc80'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='output_size' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='scale_factor' type-id='a60463d4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='mode' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='align_corners' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dp_value' size-in-bits='64' is-struct='yes' visibility='default' id='5bb2fce3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='module' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='id' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='dp_attention_options' type-id='edc6f205' id='63be539c'/>
    <typedef-decl name='dp_batch' type-id='6b39e2e6' id='d3a145fb'/>
    <typedef-decl name='dp_batch_norm_options' type-id='ffd90774' id='eddfb673'/>
    <typedef-decl name='dp_check_options' type-id='599f1f8b' id='19ef0b16'/>
    <typedef-decl name='dp_checkpoint' type-id='d96650fc' id='8c13577f'/>
    <typedef-decl name='dp_checkpoint_info' type-id='ac658e41' id='c0086afc'/>
    <typedef-decl name='dp_client' type-id='842ac8f9' id='c25a2e1e'/>
    <typedef-decl name='dp_client_info' type-id='9a91014a' id='2c4653a7'/>
    <typedef-decl name='dp_client_options' type-id='01eb0ddc' id='89ca2727'/>
    <typedef-decl name='dp_cluster' type-id='95f5ca5c' id='afec1d4d'/>
    <typedef-decl name='dp_cluster_options' type-id='30a19481' id='e891eb38'/>
    <typedef-decl name='dp_collective' type-id='a3542b21' id='3d14cfad'/>
    <typedef-decl name='dp_conv1d_options' type-id='149e2000' id='9d8d0a83'/>
    <typedef-decl name='dp_conv2d_options' type-id='ec9cb0af' id='5031fe24'/>
    <typedef-decl name='dp_conv_transpose2d_options' type-id='790c8eb7' id='3322f984'/>
    <typedef-decl name='dp_cross_entropy_options' type-id='ac4e6371' id='77fe4ec8'/>
    <typedef-decl name='dp_device' type-id='8976cd6c' id='033808f3'/>
    <typedef-decl name='dp_device_info' type-id='6da46971' id='c89b4e18'/>
    <typedef-decl name='dp_device_kind' type-id='8e662f42' id='6d02b0b6'/>
    <typedef-decl name='dp_device_list' type-id='c464e215' id='1c72b46c'/>
    <typedef-decl name='dp_device_usage' type-id='c4cf45dc' id='676df7eb'/>
    <typedef-decl name='dp_dtype' type-id='bf8c1637' id='03e3144b'/>
    <typedef-decl name='dp_embedding_options' type-id='7b2ade16' id='054c4da3'/>
    <typedef-decl name='dp_entry_info' type-id='c6013593' id='85f63b78'/>
    <typedef-decl name='dp_group_norm_options' type-id='8c36d1f5' id='7b5d6dc2'/>
    <typedef-decl name='dp_initializer' type-id='7101f43f' id='af44b1bb'/>
    <typedef-decl name='dp_input_options' type-id='45401217' id='d2a9d572'/>
    <typedef-decl name='dp_instance_norm_options' type-id='2cf2286d' id='d2f2a960'/>
    <typedef-decl name='dp_layer_norm_options' type-id='d1f4ba4f' id='9dab0324'/>
    <typedef-decl name='dp_linear_options' type-id='07f08f42' id='9b0ec65d'/>
    <typedef-decl name='dp_load_flag' type-id='9c7b3478' id='d24fac3c'/>
    <typedef-decl name='dp_load_options' type-id='da06dc83' id='4521d20c'/>
    <typedef-decl name='dp_load_report' type-id='c57d5e29' id='302bccb8'/>
    <typedef-decl name='dp_loader' type-id='8490b0e5' id='398f89a2'/>
    <typedef-decl name='dp_loader_info' type-id='7577c00e' id='3c14eee3'/>
    <typedef-decl name='dp_loader_options' type-id='dcadbd40' id='0e1fb893'/>
    <typedef-decl name='dp_loss_kind' type-id='dd784411' id='97cc8395'/>
    <typedef-decl name='dp_metadata' type-id='ac77717f' id='79913540'/>
    <typedef-decl name='dp_metrics' type-id='2cb22277' id='e1120276'/>
    <typedef-decl name='dp_mode' type-id='2bc1114e' id='45d3a212'/>
    <typedef-decl name='dp_module' type-id='12f21e66' id='0a67229d'/>
    <typedef-decl name='dp_module_options' type-id='77e5391f' id='348c2cc8'/>
    <typedef-decl name='dp_onnx' type-id='1c12a1ed' id='f2095446'/>
    <typedef-decl name='dp_onnx_import_options' type-id='ad50afd2' id='82a13e93'/>
    <typedef-decl name='dp_onnx_save_flag' type-id='aae14a01' id='092bd1a5'/>
    <typedef-decl name='dp_onnx_save_options' type-id='14b10bfa' id='791d78ef'/>
    <typedef-decl name='dp_op' type-id='5c89d98d' id='76c69eaa'/>
    <typedef-decl name='dp_op_callback' type-id='9120e6a0' id='6f5190b8'/>
    <typedef-decl name='dp_op_flag' type-id='23b7379d' id='8b7f3a51'/>
    <typedef-decl name='dp_operation' type-id='f5b1b90f' id='eacc4706'/>
    <typedef-decl name='dp_operation_options' type-id='e12a1b4e' id='cf6a29ff'/>
    <typedef-decl name='dp_optimizer' type-id='b53b97f1' id='7a823f34'/>
    <typedef-decl name='dp_optimizer_kind' type-id='896dc793' id='4cba9e8f'/>
    <typedef-decl name='dp_optimizer_options' type-id='b2b8dd84' id='67044089'/>
    <typedef-decl name='dp_pad_mode' type-id='218fb714' id='964b9228'/>
    <typedef-decl name='dp_pad_options' type-id='07df6522' id='8821390b'/>
    <typedef-decl name='dp_parallel' type-id='3ef09ad5' id='ec4fde32'/>
    <typedef-decl name='dp_parallel_info' type-id='395c1d7e' id='c0dbe1f3'/>
    <typedef-decl name='dp_parallel_options' type-id='159d6c70' id='e32699e3'/>
    <typedef-decl name='dp_parameter_kind' type-id='2f61f9cf' id='03b83a0b'/>
    <typedef-decl name='dp_parameter_options' type-id='bab23718' id='93116fad'/>
    <typedef-decl name='dp_pool' type-id='36016858' id='eb423b83'/>
    <typedef-decl name='dp_pool2d_options' type-id='3ae9e417' id='ce96e6e0'/>
    <typedef-decl name='dp_pool_options' type-id='d1322ae5' id='f6d6d20a'/>
    <typedef-decl name='dp_pool_stats' type-id='d8d03d2c' id='ed9b03df'/>
    <typedef-decl name='dp_precision' type-id='18e008e3' id='1b84db17'/>
    <typedef-decl name='dp_recurrent_options' type-id='cbde9285' id='39802830'/>
    <typedef-decl name='dp_recurrent_state' type-id='dcd625d6' id='de90d503'/>
    <typedef-decl name='dp_reduced_dimensions' type-id='eab57277' id='43eb302b'/>
    <typedef-decl name='dp_release_function' type-id='b7f9d8e6' id='1faa07f3'/>
    <typedef-decl name='dp_rename' type-id='9a0649e4' id='b4ba49d3'/>
    <typedef-decl name='dp_reply' type-id='090a97c6' id='e3307c27'/>
    <typedef-decl name='dp_request' type-id='84af79f7' id='2ed4dfb2'/>
    <typedef-decl name='dp_request_options' type-id='bd1e3c86' id='e35a4b63'/>
    <typedef-decl name='dp_rescue' type-id='db041337' id='12b33b8c'/>
    <typedef-decl name='dp_residence' type-id='c567619f' id='ac0a4273'/>
    <typedef-decl name='dp_rms_norm_options' type-id='e27ff6ea' id='a169d359'/>
    <typedef-decl name='dp_rotary_options' type-id='e00d1cee' id='96cb6951'/>
    <typedef-decl name='dp_route' type-id='64b663c2' id='ebb8251e'/>
    <typedef-decl name='dp_save_options' type-id='b5d7ce76' id='522d42d5'/>
    <typedef-decl name='dp_server' type-id='ff5f8c4d' id='7373cfd2'/>
    <typedef-decl name='dp_server_options' type-id='0ba43a38' id='a707c4c3'/>
    <typedef-decl name='dp_shape' type-id='96f765d7' id='57613f26'/>
    <typedef-decl name='dp_split_rule' type-id='e3e1cae6' id='465445ea'/>
    <typedef-decl name='dp_status' type-id='8151e453' id='ed1309ef'/>
    <typedef-decl name='dp_system_info' type-id='667918e8' id='80fb86a1'/>
    <typedef-decl name='dp_tensor' type-id='9f2c3613' id='4839f124'/>
    <typedef-decl name='dp_trace_options' type-id='533e7d36' id='3a953ab7'/>
    <typedef-decl name='dp_trainer' type-id='f948408f' id='52c96422'/>
    <typedef-decl name='dp_trainer_options' type-id='0b5a12ce' id='112a6313'/>
    <typedef-decl name='dp_upsample_mode' type-id='7e39753c' id='d52ad020'/>
    <typedef-decl name='dp_upsample_options' type-id='ff36cc80' id='4e8de713'/>
    <typedef-decl name='dp_value' type-id='5bb2fce3' id='fbfc39ca'/>
    <typedef-decl name='dp_worker' type-id='5ecb9374' id='c895c957'/>
    <typedef-decl name='dp_worker_function' type-id='da3fcc73' id='09996c40'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <pointer-type-def type-id='a84c031d' id='26a90f95'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' id='80f4b756'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' id='13956559'/>
    <qualified-type-def type-id='63be539c' const='yes' id='aa3ff28c'/>
    <pointer-type-def type-id='aa3ff28c' id='a8aafb52'/>
    <qualified-type-def type-id='eddfb673' const='yes' id='fcf071c3'/>
    <pointer-type-def type-id='fcf071c3' id='178351cb'/>
    <qualified-type-def type-id='19ef0b16' const='yes' id='c016ee66'/>
    <pointer-type-def type-id='c016ee66' id='b01921a4'/>
    <qualified-type-def type-id='8c13577f' const='yes' id='b62345ef'/>
    <pointer-type-def type-id='b62345ef' id='7e86d51f'/>
    <qualified-type-def type-id='c25a2e1e' const='yes' id='c028bfee'/>
    <pointer-type-def type-id='c028bfee' id='4425e18c'/>
    <qualified-type-def type-id='89ca2727' const='yes' id='e4a8b9f7'/>
    <pointer-type-def type-id='e4a8b9f7' id='d29c96e7'/>
    <qualified-type-def type-id='afec1d4d' const='yes' id='8f7b4a1d'/>
    <pointer-type-def type-id='8f7b4a1d' id='1615d495'/>
    <qualified-type-def type-id='e891eb38' const='yes' id='4e4dc448'/>
    <pointer-type-def type-id='4e4dc448' id='a66c2646'/>
    <qualified-type-def type-id='9d8d0a83' const='yes' id='daa9f8f3'/>
    <pointer-type-def type-id='daa9f8f3' id='1292bd9b'/>
    <qualified-type-def type-id='5031fe24' const='yes' id='fdc715d4'/>
    <pointer-type-def type-id='fdc715d4' id='7e679eda'/>
    <qualified-type-def type-id='3322f984' const='yes' id='a9ab92f4'/>
    <pointer-type-def type-id='a9ab92f4' id='f718337a'/>
    <qualified-type-def type-id='77fe4ec8' const='yes' id='50558e98'/>
    <pointer-type-def type-id='50558e98' id='28afa236'/>
    <qualified-type-def type-id='054c4da3' const='yes' id='0da98d33'/>
    <pointer-type-def type-id='0da98d33' id='9ae91e5b'/>
    <qualified-type-def type-id='7b5d6dc2' const='yes' id='faa9f652'/>
    <pointer-type-def type-id='faa9f652' id='118efee8'/>
    <qualified-type-def type-id='d2a9d572' const='yes' id='14cdda22'/>
    <pointer-type-def type-id='14cdda22' id='c80e3a98'/>
    <qualified-type-def type-id='d2f2a960' const='yes' id='c8bcdd70'/>
    <pointer-type-def type-id='c8bcdd70' id='5b5074ae'/>
    <qualified-type-def type-id='9dab0324' const='yes' id='53514d54'/>
    <pointer-type-def type-id='53514d54' id='a6fcfd5a'/>
    <qualified-type-def type-id='9b0ec65d' const='yes' id='3a0275ed'/>
    <pointer-type-def type-id='3a0275ed' id='18df6845'/>
    <qualified-type-def type-id='4521d20c' const='yes' id='a548443c'/>
    <pointer-type-def type-id='a548443c' id='46c32ea2'/>
    <qualified-type-def type-id='0e1fb893' const='yes' id='312633e3'/>
    <pointer-type-def type-id='312633e3' id='2823856b'/>
    <qualified-type-def type-id='79913540' const='yes' id='ce7517b0'/>
    <pointer-type-def type-id='ce7517b0' id='9c54276e'/>
    <qualified-type-def type-id='348c2cc8' const='yes' id='f2f35d18'/>
    <pointer-type-def type-id='f2f35d18' id='a71bb5b6'/>
    <qualified-type-def type-id='f2095446' const='yes' id='6ce35f56'/>
    <pointer-type-def type-id='6ce35f56' id='e5ef5034'/>
    <qualified-type-def type-id='82a13e93' const='yes' id='7e2d6503'/>
    <pointer-type-def type-id='7e2d6503' id='ca763f8b'/>
    <qualified-type-def type-id='791d78ef' const='yes' id='b33bb9bf'/>
    <pointer-type-def type-id='b33bb9bf' id='bc05258f'/>
    <qualified-type-def type-id='76c69eaa' const='yes' id='67b7627a'/>
    <pointer-type-def type-id='67b7627a' id='95afc3f0'/>
    <qualified-type-def type-id='eacc4706' const='yes' id='acbc79b6'/>
    <pointer-type-def type-id='acbc79b6' id='88b37094'/>
    <qualified-type-def type-id='cf6a29ff' const='yes' id='a24806ef'/>
    <pointer-type-def type-id='a24806ef' id='3c62a81f'/>
    <qualified-type-def type-id='67044089' const='yes' id='40630499'/>
    <pointer-type-def type-id='40630499' id='0ee065c9'/>
    <qualified-type-def type-id='8821390b' const='yes' id='76e9dfbb'/>
    <pointer-type-def type-id='76e9dfbb' id='c32af143'/>
    <qualified-type-def type-id='e32699e3' const='yes' id='875160d3'/>
    <pointer-type-def type-id='875160d3' id='fe1ba7fb'/>
    <qualified-type-def type-id='93116fad' const='yes' id='8335627d'/>
    <pointer-type-def type-id='8335627d' id='e409cef5'/>
    <qualified-type-def type-id='eb423b83' const='yes' id='e60b76d3'/>
    <pointer-type-def type-id='e60b76d3' id='1d0c49fb'/>
    <qualified-type-def type-id='ce96e6e0' const='yes' id='55723250'/>
    <pointer-type-def type-id='55723250' id='fcc5760e'/>
    <qualified-type-def type-id='f6d6d20a' const='yes' id='b3fa599a'/>
    <pointer-type-def type-id='b3fa599a' id='031b3010'/>
    <qualified-type-def type-id='39802830' const='yes' id='0a1e5b20'/>
    <pointer-type-def type-id='0a1e5b20' id='f7c950be'/>
    <qualified-type-def type-id='b4ba49d3' const='yes' id='c6e0fe63'/>
    <pointer-type-def type-id='c6e0fe63' id='5d304ceb'/>
    <qualified-type-def type-id='e35a4b63' const='yes' id='75e4c593'/>
    <pointer-type-def type-id='75e4c593' id='5023423b'/>
    <qualified-type-def type-id='12b33b8c' const='yes' id='bdaaa71c'/>
    <pointer-type-def type-id='bdaaa71c' id='c9a53a02'/>
    <qualified-type-def type-id='a169d359' const='yes' id='f41fb209'/>
    <pointer-type-def type-id='f41fb209' id='70e56d19'/>
    <qualified-type-def type-id='96cb6951' const='yes' id='5e43ca41'/>
    <pointer-type-def type-id='5e43ca41' id='cfb7a671'/>
    <qualified-type-def type-id='522d42d5' const='yes' id='c29fb905'/>
    <pointer-type-def type-id='c29fb905' id='907084fd'/>
    <qualified-type-def type-id='a707c4c3' const='yes' id='ccd84d73'/>
    <pointer-type-def type-id='ccd84d73' id='d181c31b'/>
    <qualified-type-def type-id='4839f124' const='yes' id='8c5d6574'/>
    <pointer-type-def type-id='8c5d6574' id='550692fa'/>
    <qualified-type-def type-id='3a953ab7' const='yes' id='e9bfec07'/>
    <pointer-type-def type-id='e9bfec07' id='2620cad7'/>
    <qualified-type-def type-id='112a6313' const='yes' id='c4ea6b03'/>
    <pointer-type-def type-id='c4ea6b03' id='2606b18b'/>
    <qualified-type-def type-id='4e8de713' const='yes' id='2da58283'/>
    <pointer-type-def type-id='2da58283' id='848cb00b'/>
    <qualified-type-def type-id='fbfc39ca' const='yes' id='1918e65a'/>
    <pointer-type-def type-id='1918e65a' id='f232c250'/>
    <qualified-type-def type-id='c895c957' const='yes' id='75793d27'/>
    <pointer-type-def type-id='75793d27' id='fadb1b77'/>
    <qualified-type-def type-id='a6c45d85' const='yes' id='73f3791e'/>
    <pointer-type-def type-id='73f3791e' id='bc47ccdc'/>
    <qualified-type-def type-id='3ff5601b' const='yes' id='922df12b'/>
    <pointer-type-def type-id='922df12b' id='1f526493'/>
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694'/>
    <pointer-type-def type-id='f07b7694' id='505bed1a'/>
    <pointer-type-def type-id='a0eb0f08' id='7408d286'/>
    <pointer-type-def type-id='63be539c' id='de4e4d75'/>
    <pointer-type-def type-id='d3a145fb' id='44249b3c'/>
    <pointer-type-def type-id='eddfb673' id='a73cba32'/>
    <pointer-type-def type-id='19ef0b16' id='9954a26b'/>
    <pointer-type-def type-id='8c13577f' id='a469ccea'/>
    <pointer-type-def type-id='a469ccea' id='928d5240'/>
    <pointer-type-def type-id='c0086afc' id='6063ff09'/>
    <pointer-type-def type-id='c25a2e1e' id='4d02a951'/>
    <pointer-type-def type-id='4d02a951' id='b630cca1'/>
    <pointer-type-def type-id='2c4653a7' id='110c97d8'/>
    <pointer-type-def type-id='89ca2727' id='455bc43a'/>
    <pointer-type-def type-id='afec1d4d' id='7307301a'/>
    <pointer-type-def type-id='7307301a' id='4450db90'/>
    <pointer-type-def type-id='e891eb38' id='27a8ddb9'/>
    <pointer-type-def type-id='3d14cfad' id='03bd5528'/>
    <pointer-type-def type-id='9d8d0a83' id='a26adae6'/>
    <pointer-type-def type-id='5031fe24' id='7fbe0187'/>
    <pointer-type-def type-id='3322f984' id='74463fbf'/>
    <pointer-type-def type-id='77fe4ec8' id='6fb7dd89'/>
    <pointer-type-def type-id='033808f3' id='e6f9cd7a'/>
    <pointer-type-def type-id='c89b4e18' id='a69d6f99'/>
    <pointer-type-def type-id='6d02b0b6' id='89c1bdff'/>
    <pointer-type-def type-id='1c72b46c' id='f6149e15'/>
    <pointer-type-def type-id='676df7eb' id='3069d95a'/>
    <pointer-type-def type-id='03e3144b' id='3df09928'/>
    <pointer-type-def type-id='054c4da3' id='6e32ffdc'/>
    <pointer-type-def type-id='85f63b78' id='38bc15b3'/>
    <pointer-type-def type-id='7b5d6dc2' id='206ce365'/>
    <pointer-type-def type-id='af44b1bb' id='6d2a5f2c'/>
    <pointer-type-def type-id='d2a9d572' id='1b68cadf'/>
    <pointer-type-def type-id='d2f2a960' id='899c098d'/>
    <pointer-type-def type-id='9dab0324' id='14fd8227'/>
    <pointer-type-def type-id='9b0ec65d' id='34ac7410'/>
    <pointer-type-def type-id='d24fac3c' id='97972b21'/>
    <pointer-type-def type-id='4521d20c' id='35565b73'/>
    <pointer-type-def type-id='302bccb8' id='346c3c81'/>
    <pointer-type-def type-id='398f89a2' id='ebe0ab75'/>
    <pointer-type-def type-id='ebe0ab75' id='b1adc68d'/>
    <pointer-type-def type-id='3c14eee3' id='4d747594'/>
    <pointer-type-def type-id='0e1fb893' id='79048e66'/>
    <pointer-type-def type-id='97cc8395' id='e30c66de'/>
    <pointer-type-def type-id='79913540' id='9c55df37'/>
    <pointer-type-def type-id='e1120276' id='299a854f'/>
    <pointer-type-def type-id='45d3a212' id='8af53569'/>
    <pointer-type-def type-id='0a67229d' id='3961e86c'/>
    <pointer-type-def type-id='3961e86c' id='9b20a632'/>
    <pointer-type-def type-id='348c2cc8' id='2eb70387'/>
    <pointer-type-def type-id='f2095446' id='88a17d7d'/>
    <pointer-type-def type-id='88a17d7d' id='6d384ff5'/>
    <pointer-type-def type-id='82a13e93' id='7e472fa0'/>
    <pointer-type-def type-id='092bd1a5' id='57e80584'/>
    <pointer-type-def type-id='791d78ef' id='cbc49f78'/>
    <pointer-type-def type-id='76c69eaa' id='463de52d'/>
    <pointer-type-def type-id='6f5190b8' id='12e241f1'/>
    <pointer-type-def type-id='8b7f3a51' id='a0dd2c2e'/>
    <pointer-type-def type-id='eacc4706' id='e8447227'/>
    <pointer-type-def type-id='cf6a29ff' id='b2311a04'/>
    <pointer-type-def type-id='7a823f34' id='49bf5199'/>
    <pointer-type-def type-id='49bf5199' id='cb2d9cc9'/>
    <pointer-type-def type-id='4cba9e8f' id='e05f8dba'/>
    <pointer-type-def type-id='67044089' id='e765a3b2'/>
    <pointer-type-def type-id='964b9228' id='19ba26f7'/>
    <pointer-type-def type-id='8821390b' id='8f21b550'/>
    <pointer-type-def type-id='ec4fde32' id='2ad3e315'/>
    <pointer-type-def type-id='2ad3e315' id='aa8ebc2d'/>
    <pointer-type-def type-id='c0dbe1f3' id='5be8f674'/>
    <pointer-type-def type-id='e32699e3' id='d8cd84c6'/>
    <pointer-type-def type-id='03b83a0b' id='a1f7d31e'/>
    <pointer-type-def type-id='93116fad' id='ec5e9fde'/>
    <pointer-type-def type-id='eb423b83' id='ee60349e'/>
    <pointer-type-def type-id='ee60349e' id='f572f75c'/>
    <pointer-type-def type-id='ce96e6e0' id='9a2c71bf'/>
    <pointer-type-def type-id='f6d6d20a' id='5494bd95'/>
    <pointer-type-def type-id='ed9b03df' id='09b9db8a'/>
    <pointer-type-def type-id='1b84db17' id='bb11dce4'/>
    <pointer-type-def type-id='39802830' id='7cc6d305'/>
    <pointer-type-def type-id='de90d503' id='639b2b7c'/>
    <pointer-type-def type-id='43eb302b' id='172fb5d2'/>
    <pointer-type-def type-id='1faa07f3' id='87c01a72'/>
    <pointer-type-def type-id='b4ba49d3' id='370bd382'/>
    <pointer-type-def type-id='e3307c27' id='4471c72c'/>
    <pointer-type-def type-id='2ed4dfb2' id='4e6cd9cf'/>
    <pointer-type-def type-id='4e6cd9cf' id='5a5b037f'/>
    <pointer-type-def type-id='e35a4b63' id='d2a7013c'/>
    <pointer-type-def type-id='12b33b8c' id='7739093f'/>
    <pointer-type-def type-id='7739093f' id='c3c94c0f'/>
    <pointer-type-def type-id='ac0a4273' id='f15b0184'/>
    <pointer-type-def type-id='a169d359' id='43e46eb8'/>
    <pointer-type-def type-id='96cb6951' id='341992b4'/>
    <pointer-type-def type-id='ebb8251e' id='9e88073b'/>
    <pointer-type-def type-id='522d42d5' id='ecc9a89c'/>
    <pointer-type-def type-id='7373cfd2' id='7c16c1fd'/>
    <pointer-type-def type-id='7c16c1fd' id='2ed32575'/>
    <pointer-type-def type-id='a707c4c3' id='84f5b23e'/>
    <pointer-type-def type-id='57613f26' id='f24c80ff'/>
    <pointer-type-def type-id='465445ea' id='56fcce39'/>
    <pointer-type-def type-id='ed1309ef' id='37d8d3c2'/>
    <pointer-type-def type-id='80fb86a1' id='0bfa8d0e'/>
    <pointer-type-def type-id='4839f124' id='40c6df53'/>
    <qualified-type-def type-id='40c6df53' const='yes' id='a1cbb268'/>
    <pointer-type-def type-id='a1cbb268' id='f5a99de6'/>
    <pointer-type-def type-id='40c6df53' id='7211cb7b'/>
    <pointer-type-def type-id='3a953ab7' id='78561c4c'/>
    <pointer-type-def type-id='52c96422' id='7ddc2d47'/>
    <pointer-type-def type-id='7ddc2d47' id='8e9b8297'/>
    <pointer-type-def type-id='112a6313' id='dd60ab64'/>
    <pointer-type-def type-id='d52ad020' id='87390b45'/>
    <pointer-type-def type-id='4e8de713' id='6fea9386'/>
    <pointer-type-def type-id='fbfc39ca' id='2529fc83'/>
    <pointer-type-def type-id='c895c957' id='eac505f2'/>
    <pointer-type-def type-id='09996c40' id='9ebd0065'/>
    <pointer-type-def type-id='a6c45d85' id='361f7a7d'/>
    <pointer-type-def type-id='3ff5601b' id='4aafb922'/>
    <pointer-type-def type-id='9da381c4' id='cb785ebf'/>
    <pointer-type-def type-id='744bff66' id='9120e6a0'/>
    <pointer-type-def type-id='6f5c613f' id='da3fcc73'/>
    <pointer-type-def type-id='c4ab197a' id='6d9de4dc'/>
    <pointer-type-def type-id='faeee8f7' id='68ef0543'/>
    <pointer-type-def type-id='9c313c2d' id='5d6479ae'/>
    <pointer-type-def type-id='c5c76c9c' id='b7f9d8e6'/>
    <pointer-type-def type-id='2922fb19' id='1ed1e4cd'/>
    <pointer-type-def type-id='48b5725f' id='eaa32e2f'/>
    <class-decl name='dp_checkpoint' is-struct='yes' visibility='default' is-declaration-only='yes' id='d96650fc'/>
    <class-decl name='dp_client' is-struct='yes' visibility='default' is-declaration-only='yes' id='842ac8f9'/>
    <class-decl name='dp_cluster' is-struct='yes' visibility='default' is-declaration-only='yes' id='95f5ca5c'/>
    <class-decl name='dp_loader' is-struct='yes' visibility='default' is-declaration-only='yes' id='8490b0e5'/>
    <class-decl name='dp_module' is-struct='yes' visibility='default' is-declaration-only='yes' id='12f21e66'/>
    <class-decl name='dp_onnx' is-struct='yes' visibility='default' is-declaration-only='yes' id='1c12a1ed'/>
    <class-decl name='dp_op' is-struct='yes' visibility='default' is-declaration-only='yes' id='5c89d98d'/>
    <class-decl name='dp_optimizer' is-struct='yes' visibility='default' is-declaration-only='yes' id='b53b97f1'/>
    <class-decl name='dp_parallel' is-struct='yes' visibility='default' is-declaration-only='yes' id='3ef09ad5'/>
    <class-decl name='dp_pool' is-struct='yes' visibility='default' is-declaration-only='yes' id='36016858'/>
    <class-decl name='dp_request' is-struct='yes' visibility='default' is-declaration-only='yes' id='84af79f7'/>
    <class-decl name='dp_rescue' is-struct='yes' visibility='default' is-declaration-only='yes' id='db041337'/>
    <class-decl name='dp_server' is-struct='yes' visibility='default' is-declaration-only='yes' id='ff5f8c4d'/>
    <class-decl name='dp_tensor' is-struct='yes' visibility='default' is-declaration-only='yes' id='9f2c3613'/>
    <class-decl name='dp_trainer' is-struct='yes' visibility='default' is-declaration-only='yes' id='f948408f'/>
    <class-decl name='dp_worker' is-struct='yes' visibility='default' is-declaration-only='yes' id='5ecb9374'/>
    <type-decl name='variadic parameter type' id='2c1145c5'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='dp_checkpoint_metadata' mangled-name='dp_checkpoint_metadata' visibility='default' binding='global' elf-symbol-id='dp_checkpoint_metadata'>
      <parameter type-id='7e86d51f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='dp_checkpoint_tensor_name' mangled-name='dp_checkpoint_tensor_name' visibility='default' binding='global' elf-symbol-id='dp_checkpoint_tensor_name'>
      <parameter type-id='7e86d51f'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='dp_last_error' mangled-name='dp_last_error' visibility='default' binding='global' elf-symbol-id='dp_last_error'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='dp_rescue_devices' mangled-name='dp_rescue_devices' visibility='default' binding='global' elf-symbol-id='dp_rescue_devices'>
      <parameter type-id='c9a53a02'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='dp_status_name' mangled-name='dp_status_name' visibility='default' binding='global' elf-symbol-id='dp_status_name'>
      <parameter type-id='ed1309ef'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='dp_version' mangled-name='dp_version' visibility='default' binding='global' elf-symbol-id='dp_version'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='dp_worker_parameter' mangled-name='dp_worker_parameter' visibility='default' binding='global' elf-symbol-id='dp_worker_parameter'>
      <parameter type-id='fadb1b77'/>
      <parameter type-id='80f4b756'/>
      <return type-id='bc47ccdc'/>
    </function-decl>
    <function-decl name='dp_op_input' mangled-name='dp_op_input' visibility='default' binding='global' elf-symbol-id='dp_op_input'>
      <parameter type-id='95afc3f0'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_op_output_gradient' mangled-name='dp_op_output_gradient' visibility='default' binding='global' elf-symbol-id='dp_op_output_gradient'>
      <parameter type-id='95afc3f0'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_op_settings' mangled-name='dp_op_settings' visibility='default' binding='global' elf-symbol-id='dp_op_settings'>
      <parameter type-id='95afc3f0'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_op_device' mangled-name='dp_op_device' visibility='default' binding='global' elf-symbol-id='dp_op_device'>
      <parameter type-id='95afc3f0'/>
      <return type-id='033808f3'/>
    </function-decl>
    <function-decl name='dp_tensor_device' mangled-name='dp_tensor_device' visibility='default' binding='global' elf-symbol-id='dp_tensor_device'>
      <parameter type-id='550692fa'/>
      <return type-id='033808f3'/>
    </function-decl>
    <function-decl name='dp_worker_device' mangled-name='dp_worker_device' visibility='default' binding='global' elf-symbol-id='dp_worker_device'>
      <parameter type-id='fadb1b77'/>
      <return type-id='033808f3'/>
    </function-decl>
    <function-decl name='dp_op_input_dtype' mangled-name='dp_op_input_dtype' visibility='default' binding='global' elf-symbol-id='dp_op_input_dtype'>
      <parameter type-id='95afc3f0'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='03e3144b'/>
    </function-decl>
    <function-decl name='dp_tensor_dtype' mangled-name='dp_tensor_dtype' visibility='default' binding='global' elf-symbol-id='dp_tensor_dtype'>
      <parameter type-id='550692fa'/>
      <return type-id='03e3144b'/>
    </function-decl>
    <function-decl name='dp_checkpoint_shape' mangled-name='dp_checkpoint_shape' visibility='default' binding='global' elf-symbol-id='dp_checkpoint_shape'>
      <parameter type-id='7e86d51f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='57613f26'/>
    </function-decl>
    <function-decl name='dp_op_input_shape' mangled-name='dp_op_input_shape' visibility='default' binding='global' elf-symbol-id='dp_op_input_shape'>
      <parameter type-id='95afc3f0'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='57613f26'/>
    </function-decl>
    <function-decl name='dp_op_output_shape' mangled-name='dp_op_output_shape' visibility='default' binding='global' elf-symbol-id='dp_op_output_shape'>
      <parameter type-id='95afc3f0'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='57613f26'/>
    </function-decl>
    <function-decl name='dp_tensor_shape' mangled-name='dp_tensor_shape' visibility='default' binding='global' elf-symbol-id='dp_tensor_shape'>
      <parameter type-id='550692fa'/>
      <return type-id='57613f26'/>
    </function-decl>
    <function-decl name='dp_value_shape' mangled-name='dp_value_shape' visibility='default' binding='global' elf-symbol-id='dp_value_shape'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='57613f26'/>
    </function-decl>
    <function-decl name='dp_all_reduce' mangled-name='dp_all_reduce' visibility='default' binding='global' elf-symbol-id='dp_all_reduce'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='f5a99de6'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_backward' mangled-name='dp_backward' visibility='default' binding='global' elf-symbol-id='dp_backward'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_broadcast' mangled-name='dp_broadcast' visibility='default' binding='global' elf-symbol-id='dp_broadcast'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_callback_error' mangled-name='dp_callback_error' visibility='default' binding='global' elf-symbol-id='dp_callback_error'>
      <parameter type-id='80f4b756'/>
      <parameter is-variadic='yes'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_can_access_peer' mangled-name='dp_can_access_peer' visibility='default' binding='global' elf-symbol-id='dp_can_access_peer'>
      <parameter type-id='033808f3'/>
      <parameter type-id='033808f3'/>
      <parameter type-id='4aafb922'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_check_devices' mangled-name='dp_check_devices' visibility='default' binding='global' elf-symbol-id='dp_check_devices'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='b01921a4'/>
      <parameter type-id='7408d286'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_check_gradients' mangled-name='dp_check_gradients' visibility='default' binding='global' elf-symbol-id='dp_check_gradients'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='b01921a4'/>
      <parameter type-id='7408d286'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_checkpoint_load' mangled-name='dp_checkpoint_load' visibility='default' binding='global' elf-symbol-id='dp_checkpoint_load'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='7e86d51f'/>
      <parameter type-id='46c32ea2'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_checkpoint_open' mangled-name='dp_checkpoint_open' visibility='default' binding='global' elf-symbol-id='dp_checkpoint_open'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='928d5240'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_checkpoint_read' mangled-name='dp_checkpoint_read' visibility='default' binding='global' elf-symbol-id='dp_checkpoint_read'>
      <parameter type-id='7e86d51f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_checkpoint_save' mangled-name='dp_checkpoint_save' visibility='default' binding='global' elf-symbol-id='dp_checkpoint_save'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='907084fd'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_client_create' mangled-name='dp_client_create' visibility='default' binding='global' elf-symbol-id='dp_client_create'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='d29c96e7'/>
      <parameter type-id='b630cca1'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_client_forward' mangled-name='dp_client_forward' visibility='default' binding='global' elf-symbol-id='dp_client_forward'>
      <parameter type-id='4d02a951'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='5023423b'/>
      <parameter type-id='7211cb7b'/>
      <parameter type-id='4471c72c'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_cluster_create' mangled-name='dp_cluster_create' visibility='default' binding='global' elf-symbol-id='dp_cluster_create'>
      <parameter type-id='a66c2646'/>
      <parameter type-id='4450db90'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_evaluate' mangled-name='dp_evaluate' visibility='default' binding='global' elf-symbol-id='dp_evaluate'>
      <parameter type-id='7ddc2d47'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='f5a99de6'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_forward' mangled-name='dp_forward' visibility='default' binding='global' elf-symbol-id='dp_forward'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_gather' mangled-name='dp_gather' visibility='default' binding='global' elf-symbol-id='dp_gather'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_checkpoint_info' mangled-name='dp_get_checkpoint_info' visibility='default' binding='global' elf-symbol-id='dp_get_checkpoint_info'>
      <parameter type-id='7e86d51f'/>
      <parameter type-id='6063ff09'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_client_info' mangled-name='dp_get_client_info' visibility='default' binding='global' elf-symbol-id='dp_get_client_info'>
      <parameter type-id='4425e18c'/>
      <parameter type-id='110c97d8'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_client_input_info' mangled-name='dp_get_client_input_info' visibility='default' binding='global' elf-symbol-id='dp_get_client_input_info'>
      <parameter type-id='4425e18c'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='38bc15b3'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_client_output_info' mangled-name='dp_get_client_output_info' visibility='default' binding='global' elf-symbol-id='dp_get_client_output_info'>
      <parameter type-id='4425e18c'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='38bc15b3'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_device_info' mangled-name='dp_get_device_info' visibility='default' binding='global' elf-symbol-id='dp_get_device_info'>
      <parameter type-id='033808f3'/>
      <parameter type-id='a69d6f99'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_device_usage' mangled-name='dp_get_device_usage' visibility='default' binding='global' elf-symbol-id='dp_get_device_usage'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='3069d95a'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_evaluation' mangled-name='dp_get_evaluation' visibility='default' binding='global' elf-symbol-id='dp_get_evaluation'>
      <parameter type-id='7ddc2d47'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7408d286'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_gradient' mangled-name='dp_get_gradient' visibility='default' binding='global' elf-symbol-id='dp_get_gradient'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='9da381c4'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_input_info' mangled-name='dp_get_input_info' visibility='default' binding='global' elf-symbol-id='dp_get_input_info'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='38bc15b3'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_loader_info' mangled-name='dp_get_loader_info' visibility='default' binding='global' elf-symbol-id='dp_get_loader_info'>
      <parameter type-id='ebe0ab75'/>
      <parameter type-id='4d747594'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_metrics' mangled-name='dp_get_metrics' visibility='default' binding='global' elf-symbol-id='dp_get_metrics'>
      <parameter type-id='49bf5199'/>
      <parameter type-id='299a854f'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_onnx_input_info' mangled-name='dp_get_onnx_input_info' visibility='default' binding='global' elf-symbol-id='dp_get_onnx_input_info'>
      <parameter type-id='e5ef5034'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='38bc15b3'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_output_info' mangled-name='dp_get_output_info' visibility='default' binding='global' elf-symbol-id='dp_get_output_info'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='38bc15b3'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_parallel_info' mangled-name='dp_get_parallel_info' visibility='default' binding='global' elf-symbol-id='dp_get_parallel_info'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='5be8f674'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_parameter' mangled-name='dp_get_parameter' visibility='default' binding='global' elf-symbol-id='dp_get_parameter'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='9da381c4'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_parameter_info' mangled-name='dp_get_parameter_info' visibility='default' binding='global' elf-symbol-id='dp_get_parameter_info'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='38bc15b3'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_plan_text' mangled-name='dp_get_plan_text' visibility='default' binding='global' elf-symbol-id='dp_get_plan_text'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='26a90f95'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_pool_stats' mangled-name='dp_get_pool_stats' visibility='default' binding='global' elf-symbol-id='dp_get_pool_stats'>
      <parameter type-id='ee60349e'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='09b9db8a'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_replica_gradient' mangled-name='dp_get_replica_gradient' visibility='default' binding='global' elf-symbol-id='dp_get_replica_gradient'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='9da381c4'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_replica_parameter' mangled-name='dp_get_replica_parameter' visibility='default' binding='global' elf-symbol-id='dp_get_replica_parameter'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='9da381c4'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_split' mangled-name='dp_get_split' visibility='default' binding='global' elf-symbol-id='dp_get_split'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_step_metric' mangled-name='dp_get_step_metric' visibility='default' binding='global' elf-symbol-id='dp_get_step_metric'>
      <parameter type-id='7ddc2d47'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7408d286'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_get_system_info' mangled-name='dp_get_system_info' visibility='default' binding='global' elf-symbol-id='dp_get_system_info'>
      <parameter type-id='0bfa8d0e'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_loader_create' mangled-name='dp_loader_create' visibility='default' binding='global' elf-symbol-id='dp_loader_create'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='2823856b'/>
      <parameter type-id='b1adc68d'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_loader_next' mangled-name='dp_loader_next' visibility='default' binding='global' elf-symbol-id='dp_loader_next'>
      <parameter type-id='ebe0ab75'/>
      <parameter type-id='44249b3c'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_loader_seek' mangled-name='dp_loader_seek' visibility='default' binding='global' elf-symbol-id='dp_loader_seek'>
      <parameter type-id='ebe0ab75'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_module_create' mangled-name='dp_module_create' visibility='default' binding='global' elf-symbol-id='dp_module_create'>
      <parameter type-id='a71bb5b6'/>
      <parameter type-id='9b20a632'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_module_status' mangled-name='dp_module_status' visibility='default' binding='global' elf-symbol-id='dp_module_status'>
      <parameter type-id='3961e86c'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_mpi_cluster_create' mangled-name='dp_mpi_cluster_create' visibility='default' binding='global' elf-symbol-id='dp_mpi_cluster_create'>
      <parameter type-id='4450db90'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_onnx_import' mangled-name='dp_onnx_import' visibility='default' binding='global' elf-symbol-id='dp_onnx_import'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='e5ef5034'/>
      <parameter type-id='ca763f8b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_onnx_open' mangled-name='dp_onnx_open' visibility='default' binding='global' elf-symbol-id='dp_onnx_open'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='6d384ff5'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_onnx_save' mangled-name='dp_onnx_save' visibility='default' binding='global' elf-symbol-id='dp_onnx_save'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='e5ef5034'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='bc05258f'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_op_add_output' mangled-name='dp_op_add_output' visibility='default' binding='global' elf-symbol-id='dp_op_add_output'>
      <parameter type-id='463de52d'/>
      <parameter type-id='03e3144b'/>
      <parameter type-id='57613f26'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_optimizer_create' mangled-name='dp_optimizer_create' visibility='default' binding='global' elf-symbol-id='dp_optimizer_create'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='0ee065c9'/>
      <parameter type-id='cb2d9cc9'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_optimizer_step' mangled-name='dp_optimizer_step' visibility='default' binding='global' elf-symbol-id='dp_optimizer_step'>
      <parameter type-id='49bf5199'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_optimizer_take_over' mangled-name='dp_optimizer_take_over' visibility='default' binding='global' elf-symbol-id='dp_optimizer_take_over'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='c9a53a02'/>
      <parameter type-id='cb2d9cc9'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_parallel_apply' mangled-name='dp_parallel_apply' visibility='default' binding='global' elf-symbol-id='dp_parallel_apply'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='09996c40'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_parallel_create' mangled-name='dp_parallel_create' visibility='default' binding='global' elf-symbol-id='dp_parallel_create'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fe1ba7fb'/>
      <parameter type-id='aa8ebc2d'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_pool_create' mangled-name='dp_pool_create' visibility='default' binding='global' elf-symbol-id='dp_pool_create'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='031b3010'/>
      <parameter type-id='f572f75c'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_pool_follow' mangled-name='dp_pool_follow' visibility='default' binding='global' elf-symbol-id='dp_pool_follow'>
      <parameter type-id='ee60349e'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_pool_forward' mangled-name='dp_pool_forward' visibility='default' binding='global' elf-symbol-id='dp_pool_forward'>
      <parameter type-id='ee60349e'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='5023423b'/>
      <parameter type-id='7211cb7b'/>
      <parameter type-id='4471c72c'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_pool_hold' mangled-name='dp_pool_hold' visibility='default' binding='global' elf-symbol-id='dp_pool_hold'>
      <parameter type-id='ee60349e'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_pool_refresh' mangled-name='dp_pool_refresh' visibility='default' binding='global' elf-symbol-id='dp_pool_refresh'>
      <parameter type-id='ee60349e'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_pool_submit' mangled-name='dp_pool_submit' visibility='default' binding='global' elf-symbol-id='dp_pool_submit'>
      <parameter type-id='ee60349e'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='5023423b'/>
      <parameter type-id='5a5b037f'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_replicate' mangled-name='dp_replicate' visibility='default' binding='global' elf-symbol-id='dp_replicate'>
      <parameter type-id='2ad3e315'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_request_wait' mangled-name='dp_request_wait' visibility='default' binding='global' elf-symbol-id='dp_request_wait'>
      <parameter type-id='4e6cd9cf'/>
      <parameter type-id='7211cb7b'/>
      <parameter type-id='4471c72c'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_rescue_create' mangled-name='dp_rescue_create' visibility='default' binding='global' elf-symbol-id='dp_rescue_create'>
      <parameter type-id='49bf5199'/>
      <parameter type-id='c3c94c0f'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_reset_evaluation' mangled-name='dp_reset_evaluation' visibility='default' binding='global' elf-symbol-id='dp_reset_evaluation'>
      <parameter type-id='7ddc2d47'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_reset_mean_loss' mangled-name='dp_reset_mean_loss' visibility='default' binding='global' elf-symbol-id='dp_reset_mean_loss'>
      <parameter type-id='49bf5199'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_reset_pool_stats' mangled-name='dp_reset_pool_stats' visibility='default' binding='global' elf-symbol-id='dp_reset_pool_stats'>
      <parameter type-id='ee60349e'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_resolve_devices' mangled-name='dp_resolve_devices' visibility='default' binding='global' elf-symbol-id='dp_resolve_devices'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f6149e15'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_scatter' mangled-name='dp_scatter' visibility='default' binding='global' elf-symbol-id='dp_scatter'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='550692fa'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_server_create' mangled-name='dp_server_create' visibility='default' binding='global' elf-symbol-id='dp_server_create'>
      <parameter type-id='ee60349e'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='d181c31b'/>
      <parameter type-id='2ed32575'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_set_frozen' mangled-name='dp_set_frozen' visibility='default' binding='global' elf-symbol-id='dp_set_frozen'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_set_gradient' mangled-name='dp_set_gradient' visibility='default' binding='global' elf-symbol-id='dp_set_gradient'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='9da381c4'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_set_learning_rate' mangled-name='dp_set_learning_rate' visibility='default' binding='global' elf-symbol-id='dp_set_learning_rate'>
      <parameter type-id='49bf5199'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_set_learning_rate_scale' mangled-name='dp_set_learning_rate_scale' visibility='default' binding='global' elf-symbol-id='dp_set_learning_rate_scale'>
      <parameter type-id='49bf5199'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_set_mode' mangled-name='dp_set_mode' visibility='default' binding='global' elf-symbol-id='dp_set_mode'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='45d3a212'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_set_parameter' mangled-name='dp_set_parameter' visibility='default' binding='global' elf-symbol-id='dp_set_parameter'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='9da381c4'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_set_weight_decay' mangled-name='dp_set_weight_decay' visibility='default' binding='global' elf-symbol-id='dp_set_weight_decay'>
      <parameter type-id='49bf5199'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_synchronize' mangled-name='dp_synchronize' visibility='default' binding='global' elf-symbol-id='dp_synchronize'>
      <parameter type-id='2ad3e315'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_tensor_adopt' mangled-name='dp_tensor_adopt' visibility='default' binding='global' elf-symbol-id='dp_tensor_adopt'>
      <parameter type-id='033808f3'/>
      <parameter type-id='03e3144b'/>
      <parameter type-id='57613f26'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='1faa07f3'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_tensor_adopt_managed' mangled-name='dp_tensor_adopt_managed' visibility='default' binding='global' elf-symbol-id='dp_tensor_adopt_managed'>
      <parameter type-id='03e3144b'/>
      <parameter type-id='57613f26'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='1faa07f3'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_tensor_copy' mangled-name='dp_tensor_copy' visibility='default' binding='global' elf-symbol-id='dp_tensor_copy'>
      <parameter type-id='40c6df53'/>
      <parameter type-id='550692fa'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_tensor_create' mangled-name='dp_tensor_create' visibility='default' binding='global' elf-symbol-id='dp_tensor_create'>
      <parameter type-id='033808f3'/>
      <parameter type-id='03e3144b'/>
      <parameter type-id='57613f26'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_tensor_create_pinned' mangled-name='dp_tensor_create_pinned' visibility='default' binding='global' elf-symbol-id='dp_tensor_create_pinned'>
      <parameter type-id='033808f3'/>
      <parameter type-id='03e3144b'/>
      <parameter type-id='57613f26'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_tensor_read' mangled-name='dp_tensor_read' visibility='default' binding='global' elf-symbol-id='dp_tensor_read'>
      <parameter type-id='550692fa'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_tensor_reshape' mangled-name='dp_tensor_reshape' visibility='default' binding='global' elf-symbol-id='dp_tensor_reshape'>
      <parameter type-id='40c6df53'/>
      <parameter type-id='57613f26'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_tensor_slice' mangled-name='dp_tensor_slice' visibility='default' binding='global' elf-symbol-id='dp_tensor_slice'>
      <parameter type-id='40c6df53'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_tensor_wrap' mangled-name='dp_tensor_wrap' visibility='default' binding='global' elf-symbol-id='dp_tensor_wrap'>
      <parameter type-id='033808f3'/>
      <parameter type-id='03e3144b'/>
      <parameter type-id='57613f26'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='7211cb7b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_tensor_write' mangled-name='dp_tensor_write' visibility='default' binding='global' elf-symbol-id='dp_tensor_write'>
      <parameter type-id='40c6df53'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_trace_save' mangled-name='dp_trace_save' visibility='default' binding='global' elf-symbol-id='dp_trace_save'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='80f4b756'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_trace_start' mangled-name='dp_trace_start' visibility='default' binding='global' elf-symbol-id='dp_trace_start'>
      <parameter type-id='2ad3e315'/>
      <parameter type-id='2620cad7'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_train_step' mangled-name='dp_train_step' visibility='default' binding='global' elf-symbol-id='dp_train_step'>
      <parameter type-id='7ddc2d47'/>
      <parameter type-id='f5a99de6'/>
      <parameter type-id='f5a99de6'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_trainer_create' mangled-name='dp_trainer_create' visibility='default' binding='global' elf-symbol-id='dp_trainer_create'>
      <parameter type-id='49bf5199'/>
      <parameter type-id='2606b18b'/>
      <parameter type-id='8e9b8297'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_trainer_flush' mangled-name='dp_trainer_flush' visibility='default' binding='global' elf-symbol-id='dp_trainer_flush'>
      <parameter type-id='7ddc2d47'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_use_average' mangled-name='dp_use_average' visibility='default' binding='global' elf-symbol-id='dp_use_average'>
      <parameter type-id='49bf5199'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_verify_peer_copy' mangled-name='dp_verify_peer_copy' visibility='default' binding='global' elf-symbol-id='dp_verify_peer_copy'>
      <parameter type-id='033808f3'/>
      <parameter type-id='033808f3'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_zero_gradients' mangled-name='dp_zero_gradients' visibility='default' binding='global' elf-symbol-id='dp_zero_gradients'>
      <parameter type-id='2ad3e315'/>
      <return type-id='ed1309ef'/>
    </function-decl>
    <function-decl name='dp_abs' mangled-name='dp_abs' visibility='default' binding='global' elf-symbol-id='dp_abs'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_adaptive_avg_pool2d' mangled-name='dp_adaptive_avg_pool2d' visibility='default' binding='global' elf-symbol-id='dp_adaptive_avg_pool2d'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_add' mangled-name='dp_add' visibility='default' binding='global' elf-symbol-id='dp_add'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_argmax' mangled-name='dp_argmax' visibility='default' binding='global' elf-symbol-id='dp_argmax'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_attention' mangled-name='dp_attention' visibility='default' binding='global' elf-symbol-id='dp_attention'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='a8aafb52'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_avg_pool2d' mangled-name='dp_avg_pool2d' visibility='default' binding='global' elf-symbol-id='dp_avg_pool2d'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='fcc5760e'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_batch_norm' mangled-name='dp_batch_norm' visibility='default' binding='global' elf-symbol-id='dp_batch_norm'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='178351cb'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_batch_norm_using' mangled-name='dp_batch_norm_using' visibility='default' binding='global' elf-symbol-id='dp_batch_norm_using'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='178351cb'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_binary_cross_entropy' mangled-name='dp_binary_cross_entropy' visibility='default' binding='global' elf-symbol-id='dp_binary_cross_entropy'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_cast' mangled-name='dp_cast' visibility='default' binding='global' elf-symbol-id='dp_cast'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='03e3144b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_clamp' mangled-name='dp_clamp' visibility='default' binding='global' elf-symbol-id='dp_clamp'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_concat' mangled-name='dp_concat' visibility='default' binding='global' elf-symbol-id='dp_concat'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='f232c250'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_constant' mangled-name='dp_constant' visibility='default' binding='global' elf-symbol-id='dp_constant'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='57613f26'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='9da381c4'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_conv1d' mangled-name='dp_conv1d' visibility='default' binding='global' elf-symbol-id='dp_conv1d'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='1292bd9b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_conv1d_using' mangled-name='dp_conv1d_using' visibility='default' binding='global' elf-symbol-id='dp_conv1d_using'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='1292bd9b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_conv2d' mangled-name='dp_conv2d' visibility='default' binding='global' elf-symbol-id='dp_conv2d'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='7e679eda'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_conv2d_using' mangled-name='dp_conv2d_using' visibility='default' binding='global' elf-symbol-id='dp_conv2d_using'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='7e679eda'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_conv_transpose2d' mangled-name='dp_conv_transpose2d' visibility='default' binding='global' elf-symbol-id='dp_conv_transpose2d'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='f718337a'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_conv_transpose2d_using' mangled-name='dp_conv_transpose2d_using' visibility='default' binding='global' elf-symbol-id='dp_conv_transpose2d_using'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='f718337a'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_cos' mangled-name='dp_cos' visibility='default' binding='global' elf-symbol-id='dp_cos'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_cross_entropy' mangled-name='dp_cross_entropy' visibility='default' binding='global' elf-symbol-id='dp_cross_entropy'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='28afa236'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_divide' mangled-name='dp_divide' visibility='default' binding='global' elf-symbol-id='dp_divide'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_dropout' mangled-name='dp_dropout' visibility='default' binding='global' elf-symbol-id='dp_dropout'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_embedding' mangled-name='dp_embedding' visibility='default' binding='global' elf-symbol-id='dp_embedding'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9ae91e5b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_embedding_using' mangled-name='dp_embedding_using' visibility='default' binding='global' elf-symbol-id='dp_embedding_using'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9ae91e5b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_equal' mangled-name='dp_equal' visibility='default' binding='global' elf-symbol-id='dp_equal'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_exp' mangled-name='dp_exp' visibility='default' binding='global' elf-symbol-id='dp_exp'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_expand' mangled-name='dp_expand' visibility='default' binding='global' elf-symbol-id='dp_expand'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='57613f26'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_find_parameter' mangled-name='dp_find_parameter' visibility='default' binding='global' elf-symbol-id='dp_find_parameter'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_flatten' mangled-name='dp_flatten' visibility='default' binding='global' elf-symbol-id='dp_flatten'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_gelu' mangled-name='dp_gelu' visibility='default' binding='global' elf-symbol-id='dp_gelu'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_gelu_tanh' mangled-name='dp_gelu_tanh' visibility='default' binding='global' elf-symbol-id='dp_gelu_tanh'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_greater' mangled-name='dp_greater' visibility='default' binding='global' elf-symbol-id='dp_greater'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_greater_equal' mangled-name='dp_greater_equal' visibility='default' binding='global' elf-symbol-id='dp_greater_equal'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_group_norm' mangled-name='dp_group_norm' visibility='default' binding='global' elf-symbol-id='dp_group_norm'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='118efee8'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_gru' mangled-name='dp_gru' visibility='default' binding='global' elf-symbol-id='dp_gru'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='f7c950be'/>
      <parameter type-id='639b2b7c'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_gru_using' mangled-name='dp_gru_using' visibility='default' binding='global' elf-symbol-id='dp_gru_using'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='f232c250'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='f7c950be'/>
      <parameter type-id='639b2b7c'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_hard_swish' mangled-name='dp_hard_swish' visibility='default' binding='global' elf-symbol-id='dp_hard_swish'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_huber_loss' mangled-name='dp_huber_loss' visibility='default' binding='global' elf-symbol-id='dp_huber_loss'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_input' mangled-name='dp_input' visibility='default' binding='global' elf-symbol-id='dp_input'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='03e3144b'/>
      <parameter type-id='57613f26'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_input_with' mangled-name='dp_input_with' visibility='default' binding='global' elf-symbol-id='dp_input_with'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='03e3144b'/>
      <parameter type-id='57613f26'/>
      <parameter type-id='c80e3a98'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_instance_norm' mangled-name='dp_instance_norm' visibility='default' binding='global' elf-symbol-id='dp_instance_norm'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='5b5074ae'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_integer_constant' mangled-name='dp_integer_constant' visibility='default' binding='global' elf-symbol-id='dp_integer_constant'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='57613f26'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='9da381c4'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_kl_divergence' mangled-name='dp_kl_divergence' visibility='default' binding='global' elf-symbol-id='dp_kl_divergence'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_l1_loss' mangled-name='dp_l1_loss' visibility='default' binding='global' elf-symbol-id='dp_l1_loss'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_l2_normalize' mangled-name='dp_l2_normalize' visibility='default' binding='global' elf-symbol-id='dp_l2_normalize'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_layer_norm' mangled-name='dp_layer_norm' visibility='default' binding='global' elf-symbol-id='dp_layer_norm'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='a6fcfd5a'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_layer_norm_using' mangled-name='dp_layer_norm_using' visibility='default' binding='global' elf-symbol-id='dp_layer_norm_using'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='a6fcfd5a'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_leaky_relu' mangled-name='dp_leaky_relu' visibility='default' binding='global' elf-symbol-id='dp_leaky_relu'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_less' mangled-name='dp_less' visibility='default' binding='global' elf-symbol-id='dp_less'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_less_equal' mangled-name='dp_less_equal' visibility='default' binding='global' elf-symbol-id='dp_less_equal'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_linear' mangled-name='dp_linear' visibility='default' binding='global' elf-symbol-id='dp_linear'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_linear_using' mangled-name='dp_linear_using' visibility='default' binding='global' elf-symbol-id='dp_linear_using'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_linear_with' mangled-name='dp_linear_with' visibility='default' binding='global' elf-symbol-id='dp_linear_with'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='18df6845'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_log' mangled-name='dp_log' visibility='default' binding='global' elf-symbol-id='dp_log'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_log_softmax' mangled-name='dp_log_softmax' visibility='default' binding='global' elf-symbol-id='dp_log_softmax'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_lstm' mangled-name='dp_lstm' visibility='default' binding='global' elf-symbol-id='dp_lstm'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='f7c950be'/>
      <parameter type-id='639b2b7c'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_lstm_using' mangled-name='dp_lstm_using' visibility='default' binding='global' elf-symbol-id='dp_lstm_using'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='f232c250'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='f7c950be'/>
      <parameter type-id='639b2b7c'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_matmul' mangled-name='dp_matmul' visibility='default' binding='global' elf-symbol-id='dp_matmul'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_max_pool2d' mangled-name='dp_max_pool2d' visibility='default' binding='global' elf-symbol-id='dp_max_pool2d'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='fcc5760e'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_maximum' mangled-name='dp_maximum' visibility='default' binding='global' elf-symbol-id='dp_maximum'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_minimum' mangled-name='dp_minimum' visibility='default' binding='global' elf-symbol-id='dp_minimum'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_multiply' mangled-name='dp_multiply' visibility='default' binding='global' elf-symbol-id='dp_multiply'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_negate' mangled-name='dp_negate' visibility='default' binding='global' elf-symbol-id='dp_negate'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_not_equal' mangled-name='dp_not_equal' visibility='default' binding='global' elf-symbol-id='dp_not_equal'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_nth_output' mangled-name='dp_nth_output' visibility='default' binding='global' elf-symbol-id='dp_nth_output'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_pad' mangled-name='dp_pad' visibility='default' binding='global' elf-symbol-id='dp_pad'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='c32af143'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_parameter' mangled-name='dp_parameter' visibility='default' binding='global' elf-symbol-id='dp_parameter'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='57613f26'/>
      <parameter type-id='e409cef5'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_permute' mangled-name='dp_permute' visibility='default' binding='global' elf-symbol-id='dp_permute'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='1f526493'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_positions' mangled-name='dp_positions' visibility='default' binding='global' elf-symbol-id='dp_positions'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='9da381c4'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_power' mangled-name='dp_power' visibility='default' binding='global' elf-symbol-id='dp_power'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_reduce_max' mangled-name='dp_reduce_max' visibility='default' binding='global' elf-symbol-id='dp_reduce_max'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='1f526493'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='43eb302b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_reduce_mean' mangled-name='dp_reduce_mean' visibility='default' binding='global' elf-symbol-id='dp_reduce_mean'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='1f526493'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='43eb302b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_reduce_min' mangled-name='dp_reduce_min' visibility='default' binding='global' elf-symbol-id='dp_reduce_min'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='1f526493'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='43eb302b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_reduce_sum' mangled-name='dp_reduce_sum' visibility='default' binding='global' elf-symbol-id='dp_reduce_sum'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='1f526493'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='43eb302b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_relu' mangled-name='dp_relu' visibility='default' binding='global' elf-symbol-id='dp_relu'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_reshape' mangled-name='dp_reshape' visibility='default' binding='global' elf-symbol-id='dp_reshape'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='57613f26'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_reuse_norm' mangled-name='dp_reuse_norm' visibility='default' binding='global' elf-symbol-id='dp_reuse_norm'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_rms_norm' mangled-name='dp_rms_norm' visibility='default' binding='global' elf-symbol-id='dp_rms_norm'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='70e56d19'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_rotary' mangled-name='dp_rotary' visibility='default' binding='global' elf-symbol-id='dp_rotary'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='cfb7a671'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_row_numbers' mangled-name='dp_row_numbers' visibility='default' binding='global' elf-symbol-id='dp_row_numbers'>
      <parameter type-id='3961e86c'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_scalar' mangled-name='dp_scalar' visibility='default' binding='global' elf-symbol-id='dp_scalar'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_select' mangled-name='dp_select' visibility='default' binding='global' elf-symbol-id='dp_select'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='9da381c4'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_sigmoid' mangled-name='dp_sigmoid' visibility='default' binding='global' elf-symbol-id='dp_sigmoid'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_silu' mangled-name='dp_silu' visibility='default' binding='global' elf-symbol-id='dp_silu'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_sin' mangled-name='dp_sin' visibility='default' binding='global' elf-symbol-id='dp_sin'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_slice' mangled-name='dp_slice' visibility='default' binding='global' elf-symbol-id='dp_slice'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_softmax' mangled-name='dp_softmax' visibility='default' binding='global' elf-symbol-id='dp_softmax'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_softplus' mangled-name='dp_softplus' visibility='default' binding='global' elf-symbol-id='dp_softplus'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_sqrt' mangled-name='dp_sqrt' visibility='default' binding='global' elf-symbol-id='dp_sqrt'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_stop_gradient' mangled-name='dp_stop_gradient' visibility='default' binding='global' elf-symbol-id='dp_stop_gradient'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_subtract' mangled-name='dp_subtract' visibility='default' binding='global' elf-symbol-id='dp_subtract'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_swiglu' mangled-name='dp_swiglu' visibility='default' binding='global' elf-symbol-id='dp_swiglu'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_take_along' mangled-name='dp_take_along' visibility='default' binding='global' elf-symbol-id='dp_take_along'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_tanh' mangled-name='dp_tanh' visibility='default' binding='global' elf-symbol-id='dp_tanh'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_target' mangled-name='dp_target' visibility='default' binding='global' elf-symbol-id='dp_target'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='03e3144b'/>
      <parameter type-id='57613f26'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_transpose' mangled-name='dp_transpose' visibility='default' binding='global' elf-symbol-id='dp_transpose'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_upsample' mangled-name='dp_upsample' visibility='default' binding='global' elf-symbol-id='dp_upsample'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='848cb00b'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_use_operation' mangled-name='dp_use_operation' visibility='default' binding='global' elf-symbol-id='dp_use_operation'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='88b37094'/>
      <parameter type-id='f232c250'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='3c62a81f'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_where' mangled-name='dp_where' visibility='default' binding='global' elf-symbol-id='dp_where'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_whole_batch' mangled-name='dp_whole_batch' visibility='default' binding='global' elf-symbol-id='dp_whole_batch'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='fbfc39ca'/>
    </function-decl>
    <function-decl name='dp_checkpoint_tensor_count' mangled-name='dp_checkpoint_tensor_count' visibility='default' binding='global' elf-symbol-id='dp_checkpoint_tensor_count'>
      <parameter type-id='7e86d51f'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_cluster_process_count' mangled-name='dp_cluster_process_count' visibility='default' binding='global' elf-symbol-id='dp_cluster_process_count'>
      <parameter type-id='1615d495'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_cluster_rank' mangled-name='dp_cluster_rank' visibility='default' binding='global' elf-symbol-id='dp_cluster_rank'>
      <parameter type-id='1615d495'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_input_count' mangled-name='dp_input_count' visibility='default' binding='global' elf-symbol-id='dp_input_count'>
      <parameter type-id='3961e86c'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_onnx_input_count' mangled-name='dp_onnx_input_count' visibility='default' binding='global' elf-symbol-id='dp_onnx_input_count'>
      <parameter type-id='e5ef5034'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_onnx_output_count' mangled-name='dp_onnx_output_count' visibility='default' binding='global' elf-symbol-id='dp_onnx_output_count'>
      <parameter type-id='e5ef5034'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_op_device_index' mangled-name='dp_op_device_index' visibility='default' binding='global' elf-symbol-id='dp_op_device_index'>
      <parameter type-id='95afc3f0'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_op_input_count' mangled-name='dp_op_input_count' visibility='default' binding='global' elf-symbol-id='dp_op_input_count'>
      <parameter type-id='95afc3f0'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_op_training' mangled-name='dp_op_training' visibility='default' binding='global' elf-symbol-id='dp_op_training'>
      <parameter type-id='95afc3f0'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_output_count' mangled-name='dp_output_count' visibility='default' binding='global' elf-symbol-id='dp_output_count'>
      <parameter type-id='3961e86c'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_parameter_count' mangled-name='dp_parameter_count' visibility='default' binding='global' elf-symbol-id='dp_parameter_count'>
      <parameter type-id='3961e86c'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_pool_device_count' mangled-name='dp_pool_device_count' visibility='default' binding='global' elf-symbol-id='dp_pool_device_count'>
      <parameter type-id='1d0c49fb'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_worker_index' mangled-name='dp_worker_index' visibility='default' binding='global' elf-symbol-id='dp_worker_index'>
      <parameter type-id='fadb1b77'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='dp_length_times' mangled-name='dp_length_times' visibility='default' binding='global' elf-symbol-id='dp_length_times'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='dp_op_first_row' mangled-name='dp_op_first_row' visibility='default' binding='global' elf-symbol-id='dp_op_first_row'>
      <parameter type-id='95afc3f0'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='dp_op_rows' mangled-name='dp_op_rows' visibility='default' binding='global' elf-symbol-id='dp_op_rows'>
      <parameter type-id='95afc3f0'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='dp_op_total_rows' mangled-name='dp_op_total_rows' visibility='default' binding='global' elf-symbol-id='dp_op_total_rows'>
      <parameter type-id='95afc3f0'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='dp_shape_elements' mangled-name='dp_shape_elements' visibility='default' binding='global' elf-symbol-id='dp_shape_elements'>
      <parameter type-id='57613f26'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='dp_variable_length' mangled-name='dp_variable_length' visibility='default' binding='global' elf-symbol-id='dp_variable_length'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='dp_dtype_size' mangled-name='dp_dtype_size' visibility='default' binding='global' elf-symbol-id='dp_dtype_size'>
      <parameter type-id='03e3144b'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='dp_tensor_bytes' mangled-name='dp_tensor_bytes' visibility='default' binding='global' elf-symbol-id='dp_tensor_bytes'>
      <parameter type-id='550692fa'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='dp_module_version' mangled-name='dp_module_version' visibility='default' binding='global' elf-symbol-id='dp_module_version'>
      <parameter type-id='3961e86c'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='dp_op_input_gradient' mangled-name='dp_op_input_gradient' visibility='default' binding='global' elf-symbol-id='dp_op_input_gradient'>
      <parameter type-id='95afc3f0'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_op_output' mangled-name='dp_op_output' visibility='default' binding='global' elf-symbol-id='dp_op_output'>
      <parameter type-id='95afc3f0'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_op_saved' mangled-name='dp_op_saved' visibility='default' binding='global' elf-symbol-id='dp_op_saved'>
      <parameter type-id='95afc3f0'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_op_scratch' mangled-name='dp_op_scratch' visibility='default' binding='global' elf-symbol-id='dp_op_scratch'>
      <parameter type-id='95afc3f0'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_op_stream' mangled-name='dp_op_stream' visibility='default' binding='global' elf-symbol-id='dp_op_stream'>
      <parameter type-id='95afc3f0'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_op_user' mangled-name='dp_op_user' visibility='default' binding='global' elf-symbol-id='dp_op_user'>
      <parameter type-id='95afc3f0'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_tensor_data' mangled-name='dp_tensor_data' visibility='default' binding='global' elf-symbol-id='dp_tensor_data'>
      <parameter type-id='550692fa'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_worker_stream' mangled-name='dp_worker_stream' visibility='default' binding='global' elf-symbol-id='dp_worker_stream'>
      <parameter type-id='fadb1b77'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='dp_begin_recomputed_block' mangled-name='dp_begin_recomputed_block' visibility='default' binding='global' elf-symbol-id='dp_begin_recomputed_block'>
      <parameter type-id='3961e86c'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_checkpoint_destroy' mangled-name='dp_checkpoint_destroy' visibility='default' binding='global' elf-symbol-id='dp_checkpoint_destroy'>
      <parameter type-id='a469ccea'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_client_destroy' mangled-name='dp_client_destroy' visibility='default' binding='global' elf-symbol-id='dp_client_destroy'>
      <parameter type-id='4d02a951'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_cluster_destroy' mangled-name='dp_cluster_destroy' visibility='default' binding='global' elf-symbol-id='dp_cluster_destroy'>
      <parameter type-id='7307301a'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_end_recomputed_block' mangled-name='dp_end_recomputed_block' visibility='default' binding='global' elf-symbol-id='dp_end_recomputed_block'>
      <parameter type-id='3961e86c'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_loader_destroy' mangled-name='dp_loader_destroy' visibility='default' binding='global' elf-symbol-id='dp_loader_destroy'>
      <parameter type-id='ebe0ab75'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_metric' mangled-name='dp_metric' visibility='default' binding='global' elf-symbol-id='dp_metric'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_module_destroy' mangled-name='dp_module_destroy' visibility='default' binding='global' elf-symbol-id='dp_module_destroy'>
      <parameter type-id='3961e86c'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_onnx_destroy' mangled-name='dp_onnx_destroy' visibility='default' binding='global' elf-symbol-id='dp_onnx_destroy'>
      <parameter type-id='88a17d7d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_op_reserve_saved' mangled-name='dp_op_reserve_saved' visibility='default' binding='global' elf-symbol-id='dp_op_reserve_saved'>
      <parameter type-id='463de52d'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_op_reserve_scratch' mangled-name='dp_op_reserve_scratch' visibility='default' binding='global' elf-symbol-id='dp_op_reserve_scratch'>
      <parameter type-id='463de52d'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_optimizer_destroy' mangled-name='dp_optimizer_destroy' visibility='default' binding='global' elf-symbol-id='dp_optimizer_destroy'>
      <parameter type-id='49bf5199'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_output' mangled-name='dp_output' visibility='default' binding='global' elf-symbol-id='dp_output'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fbfc39ca'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_parallel_destroy' mangled-name='dp_parallel_destroy' visibility='default' binding='global' elf-symbol-id='dp_parallel_destroy'>
      <parameter type-id='2ad3e315'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_pool_destroy' mangled-name='dp_pool_destroy' visibility='default' binding='global' elf-symbol-id='dp_pool_destroy'>
      <parameter type-id='ee60349e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_request_destroy' mangled-name='dp_request_destroy' visibility='default' binding='global' elf-symbol-id='dp_request_destroy'>
      <parameter type-id='4e6cd9cf'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_rescue_destroy' mangled-name='dp_rescue_destroy' visibility='default' binding='global' elf-symbol-id='dp_rescue_destroy'>
      <parameter type-id='7739093f'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_server_destroy' mangled-name='dp_server_destroy' visibility='default' binding='global' elf-symbol-id='dp_server_destroy'>
      <parameter type-id='7c16c1fd'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_set_stage' mangled-name='dp_set_stage' visibility='default' binding='global' elf-symbol-id='dp_set_stage'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_split' mangled-name='dp_split' visibility='default' binding='global' elf-symbol-id='dp_split'>
      <parameter type-id='3961e86c'/>
      <parameter type-id='fbfc39ca'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='2529fc83'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_tensor_destroy' mangled-name='dp_tensor_destroy' visibility='default' binding='global' elf-symbol-id='dp_tensor_destroy'>
      <parameter type-id='40c6df53'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='dp_trainer_destroy' mangled-name='dp_trainer_destroy' visibility='default' binding='global' elf-symbol-id='dp_trainer_destroy'>
      <parameter type-id='7ddc2d47'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <var-decl name='type_dp_attention_options' type-id='de4e4d75' mangled-name='type_dp_attention_options' visibility='default' elf-symbol-id='type_dp_attention_options'/>
    <var-decl name='type_dp_batch' type-id='44249b3c' mangled-name='type_dp_batch' visibility='default' elf-symbol-id='type_dp_batch'/>
    <var-decl name='type_dp_batch_norm_options' type-id='a73cba32' mangled-name='type_dp_batch_norm_options' visibility='default' elf-symbol-id='type_dp_batch_norm_options'/>
    <var-decl name='type_dp_check_options' type-id='9954a26b' mangled-name='type_dp_check_options' visibility='default' elf-symbol-id='type_dp_check_options'/>
    <var-decl name='type_dp_checkpoint' type-id='a469ccea' mangled-name='type_dp_checkpoint' visibility='default' elf-symbol-id='type_dp_checkpoint'/>
    <var-decl name='type_dp_checkpoint_info' type-id='6063ff09' mangled-name='type_dp_checkpoint_info' visibility='default' elf-symbol-id='type_dp_checkpoint_info'/>
    <var-decl name='type_dp_client' type-id='4d02a951' mangled-name='type_dp_client' visibility='default' elf-symbol-id='type_dp_client'/>
    <var-decl name='type_dp_client_info' type-id='110c97d8' mangled-name='type_dp_client_info' visibility='default' elf-symbol-id='type_dp_client_info'/>
    <var-decl name='type_dp_client_options' type-id='455bc43a' mangled-name='type_dp_client_options' visibility='default' elf-symbol-id='type_dp_client_options'/>
    <var-decl name='type_dp_cluster' type-id='7307301a' mangled-name='type_dp_cluster' visibility='default' elf-symbol-id='type_dp_cluster'/>
    <var-decl name='type_dp_cluster_options' type-id='27a8ddb9' mangled-name='type_dp_cluster_options' visibility='default' elf-symbol-id='type_dp_cluster_options'/>
    <var-decl name='type_dp_collective' type-id='03bd5528' mangled-name='type_dp_collective' visibility='default' elf-symbol-id='type_dp_collective'/>
    <var-decl name='type_dp_conv1d_options' type-id='a26adae6' mangled-name='type_dp_conv1d_options' visibility='default' elf-symbol-id='type_dp_conv1d_options'/>
    <var-decl name='type_dp_conv2d_options' type-id='7fbe0187' mangled-name='type_dp_conv2d_options' visibility='default' elf-symbol-id='type_dp_conv2d_options'/>
    <var-decl name='type_dp_conv_transpose2d_options' type-id='74463fbf' mangled-name='type_dp_conv_transpose2d_options' visibility='default' elf-symbol-id='type_dp_conv_transpose2d_options'/>
    <var-decl name='type_dp_cross_entropy_options' type-id='6fb7dd89' mangled-name='type_dp_cross_entropy_options' visibility='default' elf-symbol-id='type_dp_cross_entropy_options'/>
    <var-decl name='type_dp_device' type-id='e6f9cd7a' mangled-name='type_dp_device' visibility='default' elf-symbol-id='type_dp_device'/>
    <var-decl name='type_dp_device_info' type-id='a69d6f99' mangled-name='type_dp_device_info' visibility='default' elf-symbol-id='type_dp_device_info'/>
    <var-decl name='type_dp_device_kind' type-id='89c1bdff' mangled-name='type_dp_device_kind' visibility='default' elf-symbol-id='type_dp_device_kind'/>
    <var-decl name='type_dp_device_list' type-id='f6149e15' mangled-name='type_dp_device_list' visibility='default' elf-symbol-id='type_dp_device_list'/>
    <var-decl name='type_dp_device_usage' type-id='3069d95a' mangled-name='type_dp_device_usage' visibility='default' elf-symbol-id='type_dp_device_usage'/>
    <var-decl name='type_dp_dtype' type-id='3df09928' mangled-name='type_dp_dtype' visibility='default' elf-symbol-id='type_dp_dtype'/>
    <var-decl name='type_dp_embedding_options' type-id='6e32ffdc' mangled-name='type_dp_embedding_options' visibility='default' elf-symbol-id='type_dp_embedding_options'/>
    <var-decl name='type_dp_entry_info' type-id='38bc15b3' mangled-name='type_dp_entry_info' visibility='default' elf-symbol-id='type_dp_entry_info'/>
    <var-decl name='type_dp_group_norm_options' type-id='206ce365' mangled-name='type_dp_group_norm_options' visibility='default' elf-symbol-id='type_dp_group_norm_options'/>
    <var-decl name='type_dp_initializer' type-id='6d2a5f2c' mangled-name='type_dp_initializer' visibility='default' elf-symbol-id='type_dp_initializer'/>
    <var-decl name='type_dp_input_options' type-id='1b68cadf' mangled-name='type_dp_input_options' visibility='default' elf-symbol-id='type_dp_input_options'/>
    <var-decl name='type_dp_instance_norm_options' type-id='899c098d' mangled-name='type_dp_instance_norm_options' visibility='default' elf-symbol-id='type_dp_instance_norm_options'/>
    <var-decl name='type_dp_layer_norm_options' type-id='14fd8227' mangled-name='type_dp_layer_norm_options' visibility='default' elf-symbol-id='type_dp_layer_norm_options'/>
    <var-decl name='type_dp_linear_options' type-id='34ac7410' mangled-name='type_dp_linear_options' visibility='default' elf-symbol-id='type_dp_linear_options'/>
    <var-decl name='type_dp_load_flag' type-id='97972b21' mangled-name='type_dp_load_flag' visibility='default' elf-symbol-id='type_dp_load_flag'/>
    <var-decl name='type_dp_load_options' type-id='35565b73' mangled-name='type_dp_load_options' visibility='default' elf-symbol-id='type_dp_load_options'/>
    <var-decl name='type_dp_load_report' type-id='346c3c81' mangled-name='type_dp_load_report' visibility='default' elf-symbol-id='type_dp_load_report'/>
    <var-decl name='type_dp_loader' type-id='ebe0ab75' mangled-name='type_dp_loader' visibility='default' elf-symbol-id='type_dp_loader'/>
    <var-decl name='type_dp_loader_info' type-id='4d747594' mangled-name='type_dp_loader_info' visibility='default' elf-symbol-id='type_dp_loader_info'/>
    <var-decl name='type_dp_loader_options' type-id='79048e66' mangled-name='type_dp_loader_options' visibility='default' elf-symbol-id='type_dp_loader_options'/>
    <var-decl name='type_dp_loss_kind' type-id='e30c66de' mangled-name='type_dp_loss_kind' visibility='default' elf-symbol-id='type_dp_loss_kind'/>
    <var-decl name='type_dp_metadata' type-id='9c55df37' mangled-name='type_dp_metadata' visibility='default' elf-symbol-id='type_dp_metadata'/>
    <var-decl name='type_dp_metrics' type-id='299a854f' mangled-name='type_dp_metrics' visibility='default' elf-symbol-id='type_dp_metrics'/>
    <var-decl name='type_dp_mode' type-id='8af53569' mangled-name='type_dp_mode' visibility='default' elf-symbol-id='type_dp_mode'/>
    <var-decl name='type_dp_module' type-id='3961e86c' mangled-name='type_dp_module' visibility='default' elf-symbol-id='type_dp_module'/>
    <var-decl name='type_dp_module_options' type-id='2eb70387' mangled-name='type_dp_module_options' visibility='default' elf-symbol-id='type_dp_module_options'/>
    <var-decl name='type_dp_onnx' type-id='88a17d7d' mangled-name='type_dp_onnx' visibility='default' elf-symbol-id='type_dp_onnx'/>
    <var-decl name='type_dp_onnx_import_options' type-id='7e472fa0' mangled-name='type_dp_onnx_import_options' visibility='default' elf-symbol-id='type_dp_onnx_import_options'/>
    <var-decl name='type_dp_onnx_save_flag' type-id='57e80584' mangled-name='type_dp_onnx_save_flag' visibility='default' elf-symbol-id='type_dp_onnx_save_flag'/>
    <var-decl name='type_dp_onnx_save_options' type-id='cbc49f78' mangled-name='type_dp_onnx_save_options' visibility='default' elf-symbol-id='type_dp_onnx_save_options'/>
    <var-decl name='type_dp_op' type-id='463de52d' mangled-name='type_dp_op' visibility='default' elf-symbol-id='type_dp_op'/>
    <var-decl name='type_dp_op_callback' type-id='12e241f1' mangled-name='type_dp_op_callback' visibility='default' elf-symbol-id='type_dp_op_callback'/>
    <var-decl name='type_dp_op_flag' type-id='a0dd2c2e' mangled-name='type_dp_op_flag' visibility='default' elf-symbol-id='type_dp_op_flag'/>
    <var-decl name='type_dp_operation' type-id='e8447227' mangled-name='type_dp_operation' visibility='default' elf-symbol-id='type_dp_operation'/>
    <var-decl name='type_dp_operation_options' type-id='b2311a04' mangled-name='type_dp_operation_options' visibility='default' elf-symbol-id='type_dp_operation_options'/>
    <var-decl name='type_dp_optimizer' type-id='49bf5199' mangled-name='type_dp_optimizer' visibility='default' elf-symbol-id='type_dp_optimizer'/>
    <var-decl name='type_dp_optimizer_kind' type-id='e05f8dba' mangled-name='type_dp_optimizer_kind' visibility='default' elf-symbol-id='type_dp_optimizer_kind'/>
    <var-decl name='type_dp_optimizer_options' type-id='e765a3b2' mangled-name='type_dp_optimizer_options' visibility='default' elf-symbol-id='type_dp_optimizer_options'/>
    <var-decl name='type_dp_pad_mode' type-id='19ba26f7' mangled-name='type_dp_pad_mode' visibility='default' elf-symbol-id='type_dp_pad_mode'/>
    <var-decl name='type_dp_pad_options' type-id='8f21b550' mangled-name='type_dp_pad_options' visibility='default' elf-symbol-id='type_dp_pad_options'/>
    <var-decl name='type_dp_parallel' type-id='2ad3e315' mangled-name='type_dp_parallel' visibility='default' elf-symbol-id='type_dp_parallel'/>
    <var-decl name='type_dp_parallel_info' type-id='5be8f674' mangled-name='type_dp_parallel_info' visibility='default' elf-symbol-id='type_dp_parallel_info'/>
    <var-decl name='type_dp_parallel_options' type-id='d8cd84c6' mangled-name='type_dp_parallel_options' visibility='default' elf-symbol-id='type_dp_parallel_options'/>
    <var-decl name='type_dp_parameter_kind' type-id='a1f7d31e' mangled-name='type_dp_parameter_kind' visibility='default' elf-symbol-id='type_dp_parameter_kind'/>
    <var-decl name='type_dp_parameter_options' type-id='ec5e9fde' mangled-name='type_dp_parameter_options' visibility='default' elf-symbol-id='type_dp_parameter_options'/>
    <var-decl name='type_dp_pool' type-id='ee60349e' mangled-name='type_dp_pool' visibility='default' elf-symbol-id='type_dp_pool'/>
    <var-decl name='type_dp_pool2d_options' type-id='9a2c71bf' mangled-name='type_dp_pool2d_options' visibility='default' elf-symbol-id='type_dp_pool2d_options'/>
    <var-decl name='type_dp_pool_options' type-id='5494bd95' mangled-name='type_dp_pool_options' visibility='default' elf-symbol-id='type_dp_pool_options'/>
    <var-decl name='type_dp_pool_stats' type-id='09b9db8a' mangled-name='type_dp_pool_stats' visibility='default' elf-symbol-id='type_dp_pool_stats'/>
    <var-decl name='type_dp_precision' type-id='bb11dce4' mangled-name='type_dp_precision' visibility='default' elf-symbol-id='type_dp_precision'/>
    <var-decl name='type_dp_recurrent_options' type-id='7cc6d305' mangled-name='type_dp_recurrent_options' visibility='default' elf-symbol-id='type_dp_recurrent_options'/>
    <var-decl name='type_dp_recurrent_state' type-id='639b2b7c' mangled-name='type_dp_recurrent_state' visibility='default' elf-symbol-id='type_dp_recurrent_state'/>
    <var-decl name='type_dp_reduced_dimensions' type-id='172fb5d2' mangled-name='type_dp_reduced_dimensions' visibility='default' elf-symbol-id='type_dp_reduced_dimensions'/>
    <var-decl name='type_dp_release_function' type-id='87c01a72' mangled-name='type_dp_release_function' visibility='default' elf-symbol-id='type_dp_release_function'/>
    <var-decl name='type_dp_rename' type-id='370bd382' mangled-name='type_dp_rename' visibility='default' elf-symbol-id='type_dp_rename'/>
    <var-decl name='type_dp_reply' type-id='4471c72c' mangled-name='type_dp_reply' visibility='default' elf-symbol-id='type_dp_reply'/>
    <var-decl name='type_dp_request' type-id='4e6cd9cf' mangled-name='type_dp_request' visibility='default' elf-symbol-id='type_dp_request'/>
    <var-decl name='type_dp_request_options' type-id='d2a7013c' mangled-name='type_dp_request_options' visibility='default' elf-symbol-id='type_dp_request_options'/>
    <var-decl name='type_dp_rescue' type-id='7739093f' mangled-name='type_dp_rescue' visibility='default' elf-symbol-id='type_dp_rescue'/>
    <var-decl name='type_dp_residence' type-id='f15b0184' mangled-name='type_dp_residence' visibility='default' elf-symbol-id='type_dp_residence'/>
    <var-decl name='type_dp_rms_norm_options' type-id='43e46eb8' mangled-name='type_dp_rms_norm_options' visibility='default' elf-symbol-id='type_dp_rms_norm_options'/>
    <var-decl name='type_dp_rotary_options' type-id='341992b4' mangled-name='type_dp_rotary_options' visibility='default' elf-symbol-id='type_dp_rotary_options'/>
    <var-decl name='type_dp_route' type-id='9e88073b' mangled-name='type_dp_route' visibility='default' elf-symbol-id='type_dp_route'/>
    <var-decl name='type_dp_save_options' type-id='ecc9a89c' mangled-name='type_dp_save_options' visibility='default' elf-symbol-id='type_dp_save_options'/>
    <var-decl name='type_dp_server' type-id='7c16c1fd' mangled-name='type_dp_server' visibility='default' elf-symbol-id='type_dp_server'/>
    <var-decl name='type_dp_server_options' type-id='84f5b23e' mangled-name='type_dp_server_options' visibility='default' elf-symbol-id='type_dp_server_options'/>
    <var-decl name='type_dp_shape' type-id='f24c80ff' mangled-name='type_dp_shape' visibility='default' elf-symbol-id='type_dp_shape'/>
    <var-decl name='type_dp_split_rule' type-id='56fcce39' mangled-name='type_dp_split_rule' visibility='default' elf-symbol-id='type_dp_split_rule'/>
    <var-decl name='type_dp_status' type-id='37d8d3c2' mangled-name='type_dp_status' visibility='default' elf-symbol-id='type_dp_status'/>
    <var-decl name='type_dp_system_info' type-id='0bfa8d0e' mangled-name='type_dp_system_info' visibility='default' elf-symbol-id='type_dp_system_info'/>
    <var-decl name='type_dp_tensor' type-id='40c6df53' mangled-name='type_dp_tensor' visibility='default' elf-symbol-id='type_dp_tensor'/>
    <var-decl name='type_dp_trace_options' type-id='78561c4c' mangled-name='type_dp_trace_options' visibility='default' elf-symbol-id='type_dp_trace_options'/>
    <var-decl name='type_dp_trainer' type-id='7ddc2d47' mangled-name='type_dp_trainer' visibility='default' elf-symbol-id='type_dp_trainer'/>
    <var-decl name='type_dp_trainer_options' type-id='dd60ab64' mangled-name='type_dp_trainer_options' visibility='default' elf-symbol-id='type_dp_trainer_options'/>
    <var-decl name='type_dp_upsample_mode' type-id='87390b45' mangled-name='type_dp_upsample_mode' visibility='default' elf-symbol-id='type_dp_upsample_mode'/>
    <var-decl name='type_dp_upsample_options' type-id='6fea9386' mangled-name='type_dp_upsample_options' visibility='default' elf-symbol-id='type_dp_upsample_options'/>
    <var-decl name='type_dp_value' type-id='2529fc83' mangled-name='type_dp_value' visibility='default' elf-symbol-id='type_dp_value'/>
    <var-decl name='type_dp_worker' type-id='eac505f2' mangled-name='type_dp_worker' visibility='default' elf-symbol-id='type_dp_worker'/>
    <var-decl name='type_dp_worker_function' type-id='9ebd0065' mangled-name='type_dp_worker_function' visibility='default' elf-symbol-id='type_dp_worker_function'/>
    <function-type id='744bff66'>
      <parameter type-id='463de52d'/>
      <return type-id='ed1309ef'/>
    </function-type>
    <function-type id='6f5c613f'>
      <parameter type-id='eac505f2'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='ed1309ef'/>
    </function-type>
    <function-type id='c4ab197a'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='ed1309ef'/>
    </function-type>
    <function-type id='faeee8f7'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9da381c4'/>
      <return type-id='ed1309ef'/>
    </function-type>
    <function-type id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='2922fb19'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
