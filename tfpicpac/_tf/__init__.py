"""The tf.data front end. No package below this one imports TensorFlow on being imported."""
